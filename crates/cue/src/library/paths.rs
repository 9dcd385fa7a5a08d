//! `path`. A Windows path is worked on as a Unix one, without its drive.

use go::glob::{Dialect, Glob};

use super::call::{Builtin, Call, Outcome, function};
use crate::eval::Res;

pub static PATH: &[Builtin] = &[
    function("Base", 1, |c| change(c, c.text(0)?, false, |path| go::path::base(path).into())).with_optional(),
    function("Ext", 1, |c| change(c, c.text(0)?, false, |path| go::path::extension(path).into())).with_optional(),
    function("Dir", 1, |c| change(c, c.text(0)?, true, go::path::dir)).with_optional(),
    function("Clean", 1, |c| change(c, c.text(0)?, true, go::path::clean)).with_optional(),
    function("Join", 1, |c| match join(&c.texts(0)?) {
        nothing if nothing.is_empty() => c.give(nothing),
        _ if is_windows(c, 1)? && c.texts(0)?.iter().any(|part| part.ends_with(':')) => {
            Err(c.refuse(" of a bare drive"))
        }
        joined => change(c, &joined, true, go::path::clean),
    })
    .with_optional(),
    function("ToSlash", 2, |c| c.give(c.text(0)?.replace(separator(c)?, "/"))),
    function("FromSlash", 2, |c| c.give(c.text(0)?.replace('/', separator(c)?))),
    function("IsAbs", 1, |c| c.give(unix(c, 1)?.starts_with('/'))).with_optional(),
    function("SplitList", 2, |c| match unix(c, 1)? {
        "" => c.give(Vec::<&str>::new()),
        all => c.give(all.split(if c.text(1)? == "plan9" { '\0' } else { ':' }).collect::<Vec<_>>()),
    }),
    function("Split", 1, |c| {
        let (folder, name) = unix(c, 1)?.split_at(c.text(0)?.rfind('/').map_or(0, |at| at + 1));
        c.give(vec![folder, name])
    })
    .with_optional(),
    function("Resolve", 2, |c| {
        let parts = [unix(c, 2)?, c.text(1)?];
        c.give(clean(&join(&parts[usize::from(parts[1].starts_with('/'))..])))
    })
    .with_optional(),
    function("Match", 2, |c| {
        let glob =
            Some(unix(c, 2)?).filter(|text| !text.contains("**")).and_then(|text| Glob::new(text, Dialect::Standard));
        c.give(c.need(glob, "this is not a valid pattern")?.matches(c.text(1)?))
    })
    .with_optional(),
    function("Rel", 2, relative).with_optional(),
];

pub fn clean(path: &str) -> String {
    String::from_utf8_lossy(&go::path::clean(path.as_bytes())).into_owned()
}

fn is_windows<'a>(c: &Call<'a, '_>, index: usize) -> Res<'a, bool> {
    Ok(index < c.arguments.len() && c.text(index)? == "windows")
}

fn separator<'a>(c: &Call<'a, '_>) -> Res<'a, &'static str> {
    Ok(if is_windows(c, 1)? { r"\" } else { "/" })
}

/// The first argument, unless the one at `system` asks for Windows.
fn unix<'a>(c: &Call<'a, '_>, system: usize) -> Res<'a, &'a str> {
    if is_windows(c, system)? { Err(c.refuse(" for Windows")) } else { c.text(0) }
}

fn change<'a>(c: &Call<'a, '_>, path: &str, keeps_drive: bool, how: fn(&[u8]) -> Vec<u8>) -> Outcome<'a> {
    let path = path.replace(separator(c)?, "/");
    let (drive, rest) = match path.as_bytes() {
        [letter, b':', ..] if letter.is_ascii_alphabetic() && is_windows(c, 1)? => path.split_at(2),
        [b'/', b'/', ..] if is_windows(c, 1)? => return Err(c.refuse(" of a network path")),
        _ => ("", &*path),
    };
    let changed = String::from_utf8_lossy(&how(rest.as_bytes())).replace('/', separator(c)?);
    c.give(if keeps_drive { format!("{drive}{changed}") } else { changed })
}

fn join(parts: &[&str]) -> String {
    parts.iter().copied().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/")
}

fn relative<'a>(c: &Call<'a, '_>) -> Outcome<'a> {
    let (from, to) = (clean(unix(c, 2)?), clean(c.text(1)?));
    let [up, down] =
        [&from, &to].map(|path| path.split('/').filter(|name| !["", "."].contains(name)).collect::<Vec<_>>());
    let shared = up.iter().zip(&down).take_while(|(a, b)| a == b).count();
    if from.starts_with('/') != to.starts_with('/') || up[shared..].contains(&"..") {
        return Err(c.fail("there is no way from the one path to the other"));
    }
    c.give(clean(&[&vec![".."; up.len() - shared], &down[shared..]].concat().join("/")))
}
