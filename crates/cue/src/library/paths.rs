//! `path`. A Windows path is worked on as a Unix one, without its drive.

use go::glob::{Dialect, Glob};

use super::call::{Builtin, Call, Outcome, function};
use crate::eval::Res;

pub static PATH: &[Builtin] = &[
    function("Base", 1, |c| {
        change(c, c.text(0)?, false, |path| go::path::base(path).into())
    })
    .with_optional(),
    function("Ext", 1, |c| {
        change(c, c.text(0)?, false, |path| {
            go::path::extension(path).into()
        })
    })
    .with_optional(),
    function("Dir", 1, |c| change(c, c.text(0)?, true, go::path::dir)).with_optional(),
    function("Clean", 1, |c| {
        c.give(clean_for(c.text(0)?, is_windows(c, 1)?))
    })
    .with_optional(),
    function("Join", 1, |c| {
        c.give(join_for(&c.texts(0)?, is_windows(c, 1)?))
    })
    .with_optional(),
    function("VolumeName", 1, |c| {
        c.give(volume(
            c.text(0)?,
            c.arguments.len() == 1 || is_windows(c, 1)?,
        ))
    })
    .with_optional(),
    function("ToSlash", 2, |c| {
        c.give(c.text(0)?.replace(separator(c)?, "/"))
    }),
    function("FromSlash", 2, |c| {
        c.give(c.text(0)?.replace('/', separator(c)?))
    }),
    function("IsAbs", 1, |c| {
        c.give(is_absolute(c, c.text(0)?, is_windows(c, 1)?)?)
    })
    .with_optional(),
    function("SplitList", 2, |c| match (c.text(0)?, is_windows(c, 1)?) {
        ("", _) => c.give(Vec::<&str>::new()),
        (all, true) if all.contains('"') => Err(c.refuse(" of quoted Windows paths")),
        (all, true) => c.give(all.split(';').collect::<Vec<_>>()),
        (all, false) => c.give(
            all.split(if c.text(1)? == "plan9" { '\0' } else { ':' })
                .collect::<Vec<_>>(),
        ),
    }),
    function("Split", 1, |c| {
        let (path, is_windows) = (c.text(0)?, is_windows(c, 1)?);
        let after_folders = path
            .rfind(|rune| rune == '/' || is_windows && rune == '\\')
            .map_or(0, |at| at + 1);
        let (folder, name) = path.split_at(after_folders.max(volume(path, is_windows).len()));
        c.give(vec![folder, name])
    })
    .with_optional(),
    function("Resolve", 2, |c| {
        let (parts, is_windows) = ([c.text(0)?, c.text(1)?], is_windows(c, 2)?);
        let joined = join_for(
            &parts[usize::from(is_absolute(c, parts[1], is_windows)?)..],
            is_windows,
        );
        c.give(clean_for(&joined, is_windows))
    })
    .with_optional(),
    function("Match", 2, |c| {
        let is_windows = is_windows(c, 2)?;
        // On Windows the two slashes change roles, and nothing escapes.
        let [pattern, name] = [c.text(0)?, c.text(1)?].map(|text| match is_windows {
            true => text.replace('/', "\0").replace('\\', "/"),
            false => text.to_owned(),
        });
        let glob = Glob::new(&pattern, Dialect::Standard).filter(|_| !pattern.contains("**"));
        c.give(c.need(glob, "this is not a valid pattern")?.matches(&name))
    })
    .with_optional(),
    function("Rel", 2, relative).with_optional(),
];

pub fn clean(path: &str) -> String {
    String::from_utf8_lossy(&go::path::clean(path.as_bytes())).into_owned()
}

fn is_windows<'a>(c: &Call<'a, '_>, index: usize) -> Res<'a, bool> {
    const SYSTEMS: &str = "unix windows plan9 aix android darwin dragonfly freebsd hurd illumos ios js linux nacl netbsd openbsd solaris zos";
    let system = if index < c.arguments.len() {
        c.text(index)?
    } else {
        "unix"
    };
    c.need(
        SYSTEMS.split(' ').find(|known| *known == system),
        "this is not an operating system",
    )
    .map(|name| name == "windows")
}

/// `C:` or `\\host\share`, if a Windows path starts with one.
fn volume(path: &str, is_windows: bool) -> &str {
    let is_name = |name: &str| !name.is_empty() && !name.starts_with('.');
    let length = match (
        path.as_bytes(),
        &path.splitn(5, ['/', '\\']).collect::<Vec<_>>()[..],
    ) {
        _ if !is_windows => 0,
        ([letter, b':', ..], _) if letter.is_ascii_alphabetic() => 2,
        (_, ["", "", host, share, ..]) if is_name(host) && is_name(share) => {
            3 + host.len() + share.len()
        }
        _ => 0,
    };
    &path[..length]
}

fn is_absolute<'a>(c: &Call<'a, '_>, path: &str, is_windows: bool) -> Res<'a, bool> {
    let volume = volume(path, is_windows);
    match path
        .to_uppercase()
        .trim_end_matches(|rune: char| rune.is_ascii_digit())
    {
        _ if !is_windows => Ok(path.starts_with('/')),
        "CON" | "PRN" | "AUX" | "NUL" | "COM" | "LPT" => Err(c.refuse(" of a Windows device")),
        _ => Ok(!volume.is_empty() && path[volume.len()..].starts_with(['/', '\\'])),
    }
}

fn clean_for(path: &str, is_windows: bool) -> String {
    match path.split_at(volume(path, is_windows).len()) {
        _ if !is_windows => clean(path),
        (share, "") if share.len() > 2 => share.replace('/', r"\"),
        (volume, rest) => format!("{volume}{}", clean(&rest.replace('\\', "/"))).replace('/', r"\"),
    }
}

fn join_for(parts: &[&str], is_windows: bool) -> String {
    let parts: Vec<_> = parts
        .iter()
        .copied()
        .filter(|part| !part.is_empty())
        .collect();
    let Some((first, rest)) = parts.split_first() else {
        return String::new();
    };
    let is_drive = is_windows && first.len() == 2 && first.ends_with(':');
    let joined = if is_drive {
        format!("{first}{}", rest.join("/"))
    } else {
        parts.join("/")
    };
    // Joining never makes a network path out of pieces that are none.
    match volume(&joined, is_windows).len() > volume(first, is_windows).len() {
        true => clean_for(&joined[1..], is_windows),
        false => clean_for(&joined, is_windows),
    }
}

fn separator<'a>(c: &Call<'a, '_>) -> Res<'a, &'static str> {
    Ok(if is_windows(c, 1)? { r"\" } else { "/" })
}

/// The first argument, unless the one at `system` asks for Windows.
fn unix<'a>(c: &Call<'a, '_>, system: usize) -> Res<'a, &'a str> {
    if is_windows(c, system)? {
        Err(c.refuse(" for Windows"))
    } else {
        c.text(0)
    }
}

fn change<'a>(
    c: &Call<'a, '_>,
    path: &str,
    keeps_drive: bool,
    how: fn(&[u8]) -> Vec<u8>,
) -> Outcome<'a> {
    let path = path.replace(separator(c)?, "/");
    let (drive, rest) = match path.as_bytes() {
        [letter, b':', ..] if letter.is_ascii_alphabetic() && is_windows(c, 1)? => path.split_at(2),
        [b'/', b'/', ..] if is_windows(c, 1)? => return Err(c.refuse(" of a network path")),
        _ => ("", &*path),
    };
    let changed = String::from_utf8_lossy(&how(rest.as_bytes())).replace('/', separator(c)?);
    c.give(if keeps_drive {
        format!("{drive}{changed}")
    } else {
        changed
    })
}

fn relative<'a>(c: &Call<'a, '_>) -> Outcome<'a> {
    let (from, to) = (clean(unix(c, 2)?), clean(c.text(1)?));
    let [up, down] = [&from, &to].map(|path| {
        path.split('/')
            .filter(|name| !["", "."].contains(name))
            .collect::<Vec<_>>()
    });
    let shared = up.iter().zip(&down).take_while(|(a, b)| a == b).count();
    if from.starts_with('/') != to.starts_with('/') || up[shared..].contains(&"..") {
        return Err(c.fail("there is no way from the one path to the other"));
    }
    c.give(clean(
        &[&vec![".."; up.len() - shared], &down[shared..]]
            .concat()
            .join("/"),
    ))
}
