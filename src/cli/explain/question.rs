//! Reads the words after `explain`: `[INPUT] [values [PATH] | KIND/NAME [FIELD.PATH]]`.

use std::sync::Arc;

use manifest::{Objects, Path};

use engine::Detail;

const VALUES: &str = "values";

pub enum Question {
    Pipeline,
    Values(Option<Path>),
    History(Objects, Option<Path>),
}

impl Question {
    /// With the word that names the input. `app/shop` does, unless a field follows it.
    pub fn read<'w>(
        words: &'w [String],
        names_input: &dyn Fn(&str) -> bool,
    ) -> Result<(Option<&'w String>, Self), String> {
        let objects = |word: &str| Objects::read(word).filter(|_| word.contains('/'));
        let starts_question = |word: &String| word == VALUES || objects(word).is_some();
        let (input, words) = match words {
            [first, rest @ ..] if !starts_question(first) => (Some(first), rest),
            [first, rest @ ..]
                if names_input(first) && rest.first().is_none_or(starts_question) =>
            {
                (Some(first), rest)
            }
            _ => (None, words),
        };
        let path = match words {
            [] | [_] => None,
            [_, whole] if whole == "." => Some(Path::default()),
            [_, path] => Some(
                path.parse()
                    .map_err(|fault| format!("cannot read the path `{path}`: {fault}"))?,
            ),
            [_, _, extra, ..] => return Err(format!("`{extra}` is one word too many")),
        };
        let question = match words.first() {
            None => Self::Pipeline,
            Some(word) if word == VALUES => Self::Values(path),
            Some(word) => Self::History(
                objects(word).ok_or(format!("expected `values` or KIND/NAME, not `{word}`"))?,
                path,
            ),
        };
        Ok((input, question))
    }

    pub fn detail(&self) -> Detail {
        match self {
            Self::Pipeline => Detail::Times,
            Self::Values(_) => Detail::Values,
            Self::History(objects, _) => {
                let objects = objects.clone();
                Detail::Changes(Arc::new(move |kind| objects.has_kind(kind)))
            }
        }
    }
}
