//! `path`, for Unix.

use go::glob::{Dialect, Glob};

use super::call::{Builtin, Call, Outcome, function};
use crate::eval::Res;

pub static PATH: &[Builtin] = &[
    function("Base", 1, |c| give(c, go::path::base(only(c)?.as_bytes()))).with_optional(),
    function("Dir", 1, |c| give(c, &go::path::dir(only(c)?.as_bytes()))).with_optional(),
    function("Ext", 1, |c| give(c, go::path::extension(only(c)?.as_bytes()))).with_optional(),
    function("Clean", 1, |c| c.give(clean(only(c)?))).with_optional(),
    function("IsAbs", 1, |c| c.give(only(c)?.starts_with('/'))).with_optional(),
    function("ToSlash", 2, |c| c.give(only(c)?)),
    function("FromSlash", 2, |c| c.give(only(c)?)),
    function("SplitList", 2, |c| {
        c.give(only(c)?.split(':').filter(|_| c.text(0).is_ok_and(|all| !all.is_empty())).collect::<Vec<_>>())
    }),
    function("Split", 1, |c| {
        let (folder, name) = only(c)?.split_at(c.text(0)?.rfind('/').map_or(0, |at| at + 1));
        c.give(vec![folder, name])
    })
    .with_optional(),
    function("Join", 1, |c| check_system(c, 1).and(c.give(join(&c.texts(0)?)))).with_optional(),
    function("Resolve", 2, |c| {
        let parts = [c.text(0)?, c.text(1)?];
        check_system(c, 2).and(c.give(join(&parts[usize::from(parts[1].starts_with('/'))..])))
    })
    .with_optional(),
    function("Match", 2, |c| {
        check_system(c, 2)?;
        let glob =
            Glob::new(c.text(0)?, Dialect::Standard).filter(|_| c.text(0).is_ok_and(|text| !text.contains("**")));
        c.give(c.need(glob, "this is not a valid pattern")?.matches(c.text(1)?))
    })
    .with_optional(),
    function("Rel", 2, relative).with_optional(),
];

fn check_system<'a>(c: &Call<'a, '_>, index: usize) -> Res<'a, ()> {
    match if index < c.arguments.len() { c.text(index)? } else { "unix" } {
        system @ ("windows" | "plan9") => Err(c.refuse(&format!(" for {system}"))),
        _ => Ok(()),
    }
}

fn only<'a>(c: &Call<'a, '_>) -> Res<'a, &'a str> {
    check_system(c, 1).and(c.text(0))
}

fn give<'a>(c: &Call<'a, '_>, path: &[u8]) -> Outcome<'a> {
    c.give(String::from_utf8_lossy(path).into_owned())
}

pub fn clean(path: &str) -> String {
    String::from_utf8_lossy(&go::path::clean(path.as_bytes())).into_owned()
}

fn join(parts: &[&str]) -> String {
    let joined = parts.iter().copied().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/");
    if joined.is_empty() { joined } else { clean(&joined) }
}

fn relative<'a>(c: &Call<'a, '_>) -> Outcome<'a> {
    check_system(c, 2)?;
    let (from, to) = (clean(c.text(0)?), clean(c.text(1)?));
    let [up, down] =
        [&from, &to].map(|path| path.split('/').filter(|name| !["", "."].contains(name)).collect::<Vec<_>>());
    let shared = up.iter().zip(&down).take_while(|(a, b)| a == b).count();
    if from.starts_with('/') != to.starts_with('/') || up[shared..].contains(&"..") {
        return Err(c.fail("there is no way from the one path to the other"));
    }
    c.give(clean(&[&vec![".."; up.len() - shared], &down[shared..]].concat().join("/")))
}
