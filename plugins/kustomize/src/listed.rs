//! Finds what a list of resources names, and parses its files side by side.

use base::{At, Diagnostic, Result, Source, spread};
use stage::Context;
use yaml::Node;

use crate::folder::{Folder, Found, yaml_text};
use crate::kustomization::Text;
use crate::read;

pub enum Listed<Content = Vec<Node>> {
    Documents(Content),
    Base(Folder),
}

/// In the entries' order, up to the first that cannot be found.
pub fn read(entries: &[Text], folder: &Folder, cx: &Context) -> Vec<Result<Listed>> {
    let mut opened = Vec::new();
    for entry in entries {
        opened.push((entry, open(entry, folder, cx)));
        if matches!(opened.last(), Some((_, Err(_)))) {
            break;
        }
    }
    let bytes = |(_, found): &(_, Result<Listed<Source>>)| match found {
        Ok(Listed::Documents(text)) => text.bytes().len(),
        _ => 0,
    };
    spread(opened, bytes, |(entry, found)| match found? {
        Listed::Documents(text) => read::documents(&text)
            .map(Listed::Documents)
            .map_err(|error| blame(error, entry)),
        Listed::Base(folder) => Ok(Listed::Base(folder)),
    })
}

fn open(entry: &Text, folder: &Folder, cx: &Context) -> Result<Listed<Source>> {
    let _level = cx.budget.enter().at(&entry.span)?;
    match folder.find(entry, cx).at(&entry.span)? {
        Found::File(file) => yaml_text(&file)
            .map(Listed::Documents)
            .map_err(|error| blame(error, entry)),
        Found::Folder(folder) => Ok(Listed::Base(folder)),
    }
}

pub fn blame(error: Diagnostic, entry: &Text) -> Diagnostic {
    error.called_from("listed at", entry.span.clone())
}
