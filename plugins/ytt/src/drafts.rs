//! For `explain`: the documents before and after each overlay.

use std::collections::HashSet;
use std::rc::Rc;

use base::{Origins, Result};
use stage::{Cause, Journal, KindFilter};

use crate::data::{Collection, Data, Item, write_documents};

/// A document's content is copied when it changes, so its address tells whether an overlay has touched it.
pub fn note_edit(journal: &Journal, cause: Cause, before: &[Item], after: &[Item]) {
    let is_same = |(old, new): &(&Item, &Item)| address(old) == address(new);
    let start = before.iter().zip(after).take_while(is_same).count();
    let (before, after) = (&before[start..], &after[start..]);
    let backwards = before.iter().rev().zip(after.iter().rev());
    let end = backwards.take_while(is_same).count();
    let (before, after) = (&before[..before.len() - end], &after[..after.len() - end]);
    journal.edit(
        cause,
        |follows| write(only_in(before, after), follows),
        |follows| write(only_in(after, before), follows),
    );
}

pub fn write<'a>(
    documents: impl IntoIterator<Item = &'a Item>,
    follows: &KindFilter,
) -> Result<(String, Origins)> {
    let is_followed = |document: &&Item| {
        let kind = document.value.get(&Data::text("kind"));
        let kind = kind.map(Data::label).unwrap_or_default();
        !document.value.is_empty() && (kind.ends_with("List") || follows(&kind))
    };
    write_documents(documents.into_iter().filter(is_followed), true)
}

fn only_in<'a>(own: &'a [Item], others: &[Item]) -> impl Iterator<Item = &'a Item> {
    let others: HashSet<_> = others.iter().map(address).collect();
    own.iter().filter(move |it| !others.contains(&address(it)))
}

fn address(document: &Item) -> Option<*const Collection> {
    match &document.value {
        Data::Many(collection) => Some(Rc::as_ptr(collection)),
        _ => None,
    }
}
