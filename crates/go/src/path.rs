//! Slash-separated paths, handled as text in the manner of Go's `path`.

use bstr::ByteSlice;

/// Without `.`, doubled slashes and each `..` that has a name before it. Nothing left is `.`.
pub fn clean(path: &[u8]) -> Vec<u8> {
    let rooted = path.starts_with(b"/");
    let mut kept: Vec<&[u8]> = Vec::new();
    for part in path.split_str("/") {
        match part {
            b"" | b"." => {}
            b".." if kept.last().is_some_and(|last| *last != b"..") => drop(kept.pop()),
            b".." if rooted => {}
            _ => kept.push(part),
        }
    }
    match (rooted, kept.join(&b'/')) {
        (true, joined) => [b"/", joined.as_slice()].concat(),
        (false, joined) if joined.is_empty() => b".".to_vec(),
        (false, joined) => joined,
    }
}

pub fn base(path: &[u8]) -> &[u8] {
    match path.rsplit_str("/").find(|part| !part.is_empty()) {
        Some(name) => name,
        None if path.is_empty() => b".",
        None => b"/",
    }
}

pub fn dir(path: &[u8]) -> Vec<u8> {
    clean(&path[..path.rfind_byte(b'/').map_or(0, |at| at + 1)])
}

/// The last part's suffix, with its dot.
pub fn extension(path: &[u8]) -> &[u8] {
    match path.rfind_byteset("./") {
        Some(at) if path[at] == b'.' => &path[at..],
        _ => b"",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cleaning() {
        for (path, cleaned) in [
            ("", "."),
            ("a//b/./c/..", "a/b"),
            ("/../a/", "/a"),
            ("a/../../b", "../b"),
        ] {
            assert_eq!(clean(path.as_bytes()), cleaned.as_bytes());
        }
    }

    #[test]
    fn parts() {
        assert_eq!(base(b"a/b.tar.gz/"), b"b.tar.gz");
        assert_eq!(dir(b"a"), b".");
        assert_eq!(
            (extension(b"a/b.tar.gz"), extension(b"a.d/b")),
            (&b".gz"[..], &b""[..])
        );
    }
}
