//! An entry of a HelmRelease's `valuesFrom`: one key of a Secret or ConfigMap.

use base::{At, Diagnostic, Result, Secrecy, Source, did_you_mean};
use engine::{View, parse_set};
use stage::{Assignment, DataReference, Placeholders, Referred, Setting, Values, World, data_file};
use yaml::{Node, Spanned};

const QUOTES: [char; 2] = ['\'', '"'];

pub struct KeyValues {
    pub reference: DataReference,
    pub key: Spanned<String>,
    /// Where the text goes. Without it, the text is a map of values.
    pub target: Option<Spanned<String>>,
    pub is_literal: bool,
    /// Values that are merged in first, if the entry sets its target.
    pub before_target: Option<Node>,
}

impl KeyValues {
    pub fn resolve(&self, view: &View) -> Result<Vec<Values>> {
        let id = &*self.reference.id;
        let key = self.key.as_str();
        let bytes = match self.reference.read(view)? {
            Referred::Absent => return Ok(Vec::new()),
            Referred::Withheld(placeholders) => {
                let last_name = self
                    .target
                    .as_ref()
                    .and_then(|target| target.rsplit('.').next());
                placeholders
                    .stand_in(id, key, last_name.unwrap_or(key))
                    .into()
            }
            Referred::Data(mut data) => match data.remove(key) {
                Some(bytes) => bytes,
                None if self.reference.is_optional => return Ok(Vec::new()),
                None => {
                    let error = Diagnostic::new(format!("{id} has no key `{key}`"))
                        .at(self.key.span.clone());
                    return Err(error.with_optional_help(did_you_mean(key, data.keys())));
                }
            },
        };
        let is_placeholder = view.placeholders().is_some() && Placeholders::is_one(&bytes);
        let text = data_file(id, key, bytes).text()?;
        let Some(target) = &self.target else {
            return Ok(if is_placeholder {
                Vec::new()
            } else {
                vec![Values::File(first_document(text)?)]
            });
        };
        let assignments = self.assignments(target, &text, view).map_err(|error| {
            let error = error.prefixed(format!(
                "cannot set `{}` from {}",
                target.value,
                text.name()
            ));
            error.with_note_at("named at", target.span.clone())
        })?;
        let inline = self.before_target.clone().map(Values::Inline);
        Ok(inline
            .into_iter()
            .chain(assignments.into_iter().map(Values::Assignment))
            .collect())
    }

    /// As by `--set`, or by `--set-string` if the text is in quotes.
    fn assignments(
        &self,
        target: &Spanned<String>,
        source: &Source,
        view: &View,
    ) -> Result<Vec<Assignment>> {
        let whole = String::from_utf8_lossy(source.bytes());
        let set = |text: &str, is_typed| {
            parse_set(
                &Source::new(
                    source.name(),
                    format!("{}={text}", target.value),
                    source.secrecy(),
                ),
                is_typed,
            )
        };
        if self.is_literal {
            let path = set("", false)?
                .pop()
                .ok_or("the path is empty")
                .at(&target.span)?
                .path;
            return Ok(vec![Assignment {
                path,
                value: Setting::Str(whole.into()),
                span: source.span(0..source.bytes().len()),
            }]);
        }
        if !QUOTES
            .iter()
            .any(|&quote| whole.starts_with(quote) && whole.ends_with(quote))
        {
            return set(&whole, true);
        }
        let bare = whole.trim_matches(QUOTES);
        if source.secrecy() == Secrecy::Secret {
            view.hide(bare.into());
        }
        set(bare, false)
    }
}

/// Flux reads only the first document of a values file.
fn first_document(text: Source) -> Result<Source> {
    if memchr::memmem::find(text.bytes(), b"\n---").is_none() {
        return Ok(text);
    }
    let end = yaml::parse_with_ranges(&text)?
        .first()
        .map_or(0, |(_, range)| range.end);
    Ok(Source::new(
        text.name(),
        text.bytes().slice(..end),
        text.secrecy(),
    ))
}
