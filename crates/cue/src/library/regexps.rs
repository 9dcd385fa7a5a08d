//! `regexp`. A search that finds nothing is an error.

use std::rc::Rc;

use go::regexp::Regexp;

use super::call::{Builtin, Call, Outcome, function, validator};
use crate::eval::Res;
use crate::syntax::ast::Node;
use crate::value::{Atom, Kinds};

type Groups<'g> = Vec<(Option<&'g str>, &'g [u8])>;

pub static REGEXP: &[Builtin] = &[
    validator("Valid", 1, Kinds::STRING, |c| pattern(c).and(c.give(true))),
    validator("Match", 2, Kinds::STRING, |c| {
        c.give(pattern(c)?.is_match(c.text(1)?.as_bytes()))
    }),
    function("Find", 2, |c| Ok(find(c, 1, whole)?[0])),
    function("FindAll", 3, |c| c.give(find(c, c.limit(2)?, whole)?)),
    function("FindSubmatch", 2, |c| Ok(find(c, 1, numbered)?[0])),
    function("FindAllSubmatch", 3, |c| {
        c.give(find(c, c.limit(2)?, numbered)?)
    }),
    function("FindNamedSubmatch", 2, |c| Ok(find(c, 1, named)?[0])),
    function("FindAllNamedSubmatch", 3, |c| {
        c.give(find(c, c.limit(2)?, named)?)
    }),
    function("ReplaceAll", 3, |c| replace(c, c.text(2)?)),
    function("ReplaceAllLiteral", 3, |c| {
        replace(c, &c.text(2)?.replace('$', "$$"))
    }),
    function("QuoteMeta", 1, |c| {
        let escaped = c.text(0)?.chars().flat_map(|rune| {
            r"\.+*?()|[]{}^$"
                .contains(rune)
                .then_some('\\')
                .into_iter()
                .chain([rune])
        });
        c.give(escaped.collect::<String>())
    }),
];

fn pattern<'a>(c: &Call<'a, '_>) -> Res<'a, Rc<Regexp>> {
    c.ev.regexp(c.text(0)?, c.pos)
}

fn find<'a>(
    c: &Call<'a, '_>,
    limit: usize,
    convert: fn(&Call<'a, '_>, Groups) -> Node<'a>,
) -> Res<'a, Vec<Node<'a>>> {
    let found: Vec<_> = pattern(c)?
        .groups(c.text(1)?.as_bytes())
        .take(limit)
        .map(|groups| convert(c, groups))
        .collect();
    c.need(
        Some(found).filter(|found| !found.is_empty()),
        "there is no match",
    )
}

fn text<'a>(c: &Call<'a, '_>, group: &[u8]) -> Node<'a> {
    Node::Atom(Atom::String(
        c.ev.store.text(&String::from_utf8_lossy(group)),
    ))
}

fn whole<'a>(c: &Call<'a, '_>, groups: Groups) -> Node<'a> {
    text(c, groups[0].1)
}

fn numbered<'a>(c: &Call<'a, '_>, groups: Groups) -> Node<'a> {
    c.ev.list(groups.into_iter().map(|(_, group)| text(c, group)), c.pos)
}

fn named<'a>(c: &Call<'a, '_>, mut groups: Groups) -> Node<'a> {
    groups.sort_by_key(|(name, _)| *name);
    c.record(
        groups
            .into_iter()
            .filter_map(|(name, group)| Some((c.ev.store.text(name?), text(c, group)))),
    )
}

fn replace<'a>(c: &Call<'a, '_>, replacement: &str) -> Outcome<'a> {
    let (source, mut out, mut copied) = (c.text(1)?.as_bytes(), Vec::new(), 0);
    for (found, expansion) in pattern(c)?.expansions(source, replacement.as_bytes()) {
        out.extend([&source[copied..found.start], &expansion].concat());
        c.bounded(base::check_bytes(out.len()))?;
        copied = found.end;
    }
    Ok(text(c, &[&out, &source[copied..]].concat()))
}
