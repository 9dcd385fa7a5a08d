//! The types of the built-in kinds, from data/kubernetes.txt, which scripts/schemas derives.
//!
//! Its first line gives the releases. Each other line has a name and then, for `GROUP/VERSION/Kind`, the name of its
//! type, and for a type its fields as `name:type`. A field that only some releases have ends in `@FIRST-LAST`.
//! A line is parsed when its type is first used.

use std::ops::RangeInclusive;
use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;

use crate::apis::Api;

const DATA: &str = include_str!("../data/kubernetes.txt");

static LINES: LazyLock<HashMap<&str, Line>> = LazyLock::new(|| {
    let line = |line: &'static str| {
        let (name, rest) = line.split_once(' ').unwrap_or((line, ""));
        (name, Line { rest, members: OnceLock::new() })
    };
    DATA.lines().map(line).collect()
});

struct Line {
    rest: &'static str,
    members: OnceLock<Vec<Member>>,
}

pub(crate) struct Member {
    pub name: &'static str,
    /// A scalar's name, a type's name, or either after `[]` for a list or `{}` for a map.
    pub type_name: &'static str,
    pub releases: RangeInclusive<u64>,
}

/// The minor releases that the data was derived from.
pub(crate) fn releases() -> RangeInclusive<u64> {
    LINES.get("releases").and_then(|line| parse_range(line.rest)).unwrap_or(0..=0)
}

pub(crate) fn of_kind(api: Api) -> Option<&'static str> {
    let name = format!("{}/{}", api.api_version, api.kind);
    LINES.get(name.as_str()).map(|line| line.rest)
}

pub(crate) fn members(type_name: &str) -> Option<&'static [Member]> {
    let line = LINES.get(type_name)?;
    Some(line.members.get_or_init(|| line.rest.split(' ').filter_map(parse_member).collect()))
}

fn parse_member(text: &'static str) -> Option<Member> {
    let (name, rest) = text.split_once(':')?;
    let (type_name, range) = rest.split_once('@').unwrap_or((rest, ""));
    let known = releases();
    let own = parse_range(range).unwrap_or(known.clone());
    // What reaches an end of the data is taken to go on beyond it.
    let first = if own.start() == known.start() { 0 } else { *own.start() };
    let last = if own.end() == known.end() { u64::MAX } else { *own.end() };
    Some(Member { name, type_name, releases: first..=last })
}

fn parse_range(text: &str) -> Option<RangeInclusive<u64>> {
    let (first, last) = text.split_once('-')?;
    Some(first.parse().ok()?..=last.parse().ok()?)
}
