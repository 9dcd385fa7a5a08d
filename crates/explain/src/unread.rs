//! The values that the user gave and no template read, each with the key that was probably meant.

use std::collections::{BTreeSet, HashMap};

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
    let mut places: HashMap<_, Vec<usize>> = HashMap::new();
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
            let alike = places.entry(unread.path).or_default();
            match alike
                .iter()
                .find(|&&place| errors[place].span == error.span)
            {
                Some(&same) if errors[same].help.is_none() => errors[same] = error,
                Some(_) => {}
                None => {
                    alike.push(errors.len());
                    errors.push(error);
                }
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
    let mut guesses = Guesses::new(&real);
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
            .then(|| guesses.respelled(path).or_else(|| guesses.moved(path)))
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
    let is_open = |length: usize| {
        has_default(&path[..length]) && below(&path[..length], real).take(2).count() == 1
    };
    below(path, real).next().is_some() || (1..path.len()).any(is_open)
}

/// The real paths at or below `path`.
fn below<'a>(
    path: &'a [String],
    real: &'a BTreeSet<&[String]>,
) -> impl Iterator<Item = &'a [String]> {
    real.range::<&[String], _>(path..)
        .copied()
        .take_while(move |inner| inner.starts_with(path))
}

/// Finds the paths that were probably meant.
struct Guesses<'a> {
    real: &'a BTreeSet<&'a [String]>,
    /// The real paths, by what follows their first key.
    by_tail: HashMap<&'a [String], Vec<&'a [String]>>,
    /// Many leaves lie below one unknown key, so this keeps what each way so far has become.
    seen: HashMap<&'a [String], Option<String>>,
    comparisons: usize,
}

impl<'a> Guesses<'a> {
    /// Each unknown key is held against all its siblings. Whoever has thousands gets hints for the first ones.
    const MAX_COMPARISONS: usize = 20_000;

    fn new(real: &'a BTreeSet<&'a [String]>) -> Self {
        let mut by_tail: HashMap<_, Vec<_>> = HashMap::new();
        for path in real {
            if let Some(tail) = path.get(1..) {
                by_tail.entry(tail).or_default().push(*path);
            }
        }
        Self {
            real,
            by_tail,
            seen: HashMap::new(),
            comparisons: 0,
        }
    }

    /// The path with each unknown key replaced by a near one of its map.
    fn respelled(&mut self, path: &'a [String]) -> Option<Vec<String>> {
        let mut meant = Vec::new();
        for depth in 0..path.len() {
            let way = &path[..=depth];
            if !self.seen.contains_key(way) {
                let near = self.near_key(&meant, &path[depth]);
                self.seen.insert(way, near);
            }
            meant.push(self.seen[way].clone()?);
        }
        (meant != path).then_some(meant)
    }

    fn near_key(&mut self, map: &[String], key: &String) -> Option<String> {
        let whole = [map, std::slice::from_ref(key)].concat();
        let mut siblings = below(map, self.real)
            .filter_map(|inner| inner.get(map.len()))
            .peekable();
        if siblings.peek().is_none() || below(&whole, self.real).next().is_some() {
            return Some(key.clone());
        } else if self.comparisons > Self::MAX_COMPARISONS {
            return None;
        }
        let mut siblings: Vec<_> = siblings.collect();
        siblings.dedup();
        self.comparisons += siblings.len();
        nearest(key, siblings).cloned()
    }

    /// The one real path that has a level more or less than `path`, at the top.
    fn moved(&self, path: &[String]) -> Option<Vec<String>> {
        let deeper = self.by_tail.get(path).into_iter().flatten();
        let mut fitting = deeper.chain(path.get(1..).and_then(|tail| self.real.get(tail)));
        let only = fitting.next()?;
        fitting.next().is_none().then(|| only.to_vec())
    }
}
