//! The values that the user gave and no template read, each with the key that was probably meant.

use std::collections::BTreeSet;

use base::reads::Tag;
use base::{Diagnostic, nearest};
use manifest::Path;
use stage::{Leaf, Ledger, Mention};

use crate::Trace;

pub struct Unread<'a> {
    pub path: &'a [String],
    pub mention: &'a Mention,
    /// Whether the defaults have this key, so that it is no slip.
    pub is_known: bool,
    pub meant: Option<Path>,
}

/// For `--strict-values` and `check`. A value that several stages were given is reported once.
pub fn unread_errors(trace: &Trace) -> Vec<Diagnostic> {
    let mut errors: Vec<Diagnostic> = Vec::new();
    for (stage, ledger) in trace
        .stages
        .iter()
        .flat_map(|stage| stage.ledgers.iter().map(move |it| (stage, it)))
    {
        for unread in find(ledger, trace) {
            let error = Diagnostic::new(format!(
                "no template reads the value `{}`",
                Path::of_keys(unread.path)
            ))
            .at(unread.mention.span.clone().traced())
            .with_optional_help(hint(unread.is_known, unread.meant.as_ref()))
            .with_note(format!("in {} of {}", stage.label, trace.owner));
            match errors
                .iter_mut()
                .find(|same| same.message == error.message && same.span == error.span)
            {
                Some(same) if same.help.is_none() => *same = error,
                Some(_) => {}
                None => errors.push(error),
            }
        }
    }
    errors
}

pub fn hint(is_known: bool, meant: Option<&impl std::fmt::Display>) -> Option<String> {
    let known = is_known.then(|| "the key is known, but not used with these values".into());
    meant
        .map(|meant| format!("did you mean `{meant}`?"))
        .or(known)
}

/// `ledger` is one of `trace`'s.
pub fn find<'a>(ledger: &'a Ledger, trace: &Trace) -> Vec<Unread<'a>> {
    let others = || trace.stages.iter().flat_map(|stage| &stage.ledgers);
    let is_real = |(path, mentions): &(&Vec<String>, &Vec<Mention>)| {
        mentions.iter().any(|mention| !mention.is_given)
            || ledger.leaves.get(*path).is_some_and(|it| it.tag.is_read())
    };
    let real: BTreeSet<&[String]> = ledger
        .mentions
        .iter()
        .filter(is_real)
        .map(|(path, _)| &path[..])
        .collect();
    let unread = ledger.leaves.keys().filter_map(|path| {
        let mention = ledger
            .mentions
            .get(path)?
            .last()
            .filter(|last| last.is_given && !last.is_anchored)?;
        // One file may be given to several stages, each of which reads its part.
        if others().any(|other| has_read(other, path, mention, trace)) {
            return None;
        }
        let is_known = is_known(path, &real, ledger);
        let meant = (!is_known)
            .then(|| respelled(path, &real).or_else(|| moved(path, &real)))
            .flatten();
        Some(Unread {
            path,
            mention,
            is_known,
            meant: meant.map(Path::of_keys),
        })
    });
    unread.collect()
}

fn has_read(ledger: &Ledger, path: &[String], mention: &Mention, trace: &Trace) -> bool {
    let is_same = |own: &Mention| own.span.source.name() == mention.span.source.name();
    ledger
        .mentions
        .get(path)
        .is_some_and(|own| own.iter().any(is_same))
        && ledger.leaves.get(path).is_some_and(|leaf| {
            !ledger.tracks_reads || leaf.tag.is_read() || counts_by_presence(ledger, path, trace)
        })
}

/// `if .Values.tls` reads no leaf. But if the map has no defaults, it is true only because they are there.
fn counts_by_presence(ledger: &Ledger, path: &[String], trace: &Trace) -> bool {
    let may_be_tested = |tag: &Tag| tag.is_held() || !trace.has_origins && tag.is_read();
    (1..path.len()).map(|length| &path[..length]).any(|map| {
        let is_users = |(inner, leaf): (&Vec<String>, &Leaf)| {
            !leaf.tag.is_read()
                && ledger
                    .mentions
                    .get(inner)
                    .is_some_and(|all| all.iter().all(|it| it.is_given))
        };
        ledger.branches.get(map).is_some_and(may_be_tested) && ledger.leaves_at(map).all(is_users)
    })
}

/// A default such as `annotations: {}` stands for any key below it.
fn is_known(path: &[String], real: &BTreeSet<&[String]>, ledger: &Ledger) -> bool {
    let has_default = |path: &[String]| {
        ledger
            .mentions
            .get(path)
            .is_some_and(|all| all.iter().any(|it| !it.is_given))
    };
    let is_open =
        |length: usize| has_default(&path[..length]) && below(&path[..length], real).count() == 1;
    below(path, real).next().is_some() || (1..path.len()).any(is_open)
}

/// At `path` too.
fn below<'a>(
    path: &'a [String],
    real: &'a BTreeSet<&[String]>,
) -> impl Iterator<Item = &'a [String]> {
    real.range::<&[String], _>(path..)
        .copied()
        .take_while(move |inner| inner.starts_with(path))
}

/// With each unknown key replaced by a near one of its map.
fn respelled(path: &[String], real: &BTreeSet<&[String]>) -> Option<Vec<String>> {
    let mut meant = Vec::new();
    for key in path {
        let siblings: BTreeSet<_> = below(&meant, real)
            .filter_map(|inner| inner.get(meant.len()))
            .cloned()
            .collect();
        meant.push(if siblings.is_empty() || siblings.contains(key) {
            key.clone()
        } else {
            nearest(key, siblings)?
        });
    }
    (meant != path).then_some(meant)
}

/// The one real path that has a level more or less than `path`, at the top.
fn moved(path: &[String], real: &BTreeSet<&[String]>) -> Option<Vec<String>> {
    let mut fitting = real
        .iter()
        .filter(|other| other.get(1..) == Some(path) || path.get(1..) == Some(other));
    fitting
        .next()
        .filter(|_| fitting.next().is_none())
        .map(|only| only.to_vec())
}
