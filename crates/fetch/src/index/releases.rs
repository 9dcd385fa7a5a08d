//! Reads the releases of an index from the parser's events, and builds no tree.

use std::borrow::Cow;
use std::collections::HashMap;

use base::{Result, Source};
use go::semver::Version;
use yaml::Node;
use yaml::parser::{self, Event};

pub type Charts = HashMap<String, Vec<Release>>;

#[derive(Default)]
pub struct Release {
    pub version: String,
    /// The first of its `urls`, or empty.
    pub url: String,
    pub digest: String,
    pub created: String,
    name: String,
    /// What Helm refuses in a field that is not kept.
    flaw: Option<&'static str>,
}

/// Where the parser is in an open list or map.
enum Place<'a> {
    Item(usize),
    Key,
    Value(Cow<'a, str>),
}

pub fn read(source: &Source) -> Result<Charts> {
    let (mut charts, mut open, mut has_alias) = (Charts::new(), Vec::new(), false);
    let mut releases = Vec::new();
    parser::parse(source, 1, &mut |event, _| {
        use Place::{Item, Key, Value};
        let in_entries = matches!(open.first(), Some(Value(key)) if key == "entries");
        let mut ended = Cow::Borrowed("");
        match (
            event,
            open.get(1..).filter(|_| in_entries).unwrap_or_default(),
        ) {
            (Event::Start { is_map, .. }, way) => {
                releases.extend(matches!(way, [Value(_), Item(_)]).then(Release::default));
                open.push(if is_map { Key } else { Item(0) });
                return Ok(());
            }
            (Event::End, way) => {
                if let [Value(name), _] = way {
                    charts.insert(name.to_string(), std::mem::take(&mut releases));
                }
                open.pop();
            }
            (Event::Scalar { text, .. }, [_, Item(_), Value(key), inner @ ..]) => {
                if let Some(release) = releases.last_mut() {
                    match (&**key, inner) {
                        (_, []) | ("urls", [Item(0)]) => release.set(key, &text),
                        (_, [Item(_)]) => release.check_scalar_item(key),
                        ("dependencies", [Item(_), Value(field)]) if field == "alias" => {
                            release.check_alias(&text)
                        }
                        _ => {}
                    }
                }
                ended = text;
            }
            (Event::Scalar { text, .. }, _) => ended = text,
            (Event::Alias(_), _) => has_alias = true,
            _ => return Ok(()),
        }
        match open.last_mut() {
            Some(Item(count)) => *count += 1,
            Some(place @ Key) => *place = Value(ended),
            Some(place) => *place = Key,
            None => {}
        }
        Ok(())
    })?;
    if has_alias {
        from_tree(source)
    } else {
        Ok(charts)
    }
}

/// The slow way, which resolves aliases. Helm writes none.
fn from_tree(source: &Source) -> Result<Charts> {
    let (root, mut charts) = (yaml::parse_first(source)?, Charts::new());
    let entries = root
        .as_ref()
        .and_then(|root| root.get("entries"))
        .filter(|entries| entries.is_map());
    for (name, listed) in entries.map(Node::entries).transpose()?.unwrap_or_default() {
        let releases = listed
            .items()
            .into_iter()
            .flatten()
            .map(Release::of)
            .collect();
        charts.insert(name.text().unwrap_or_default().into(), releases);
    }
    Ok(charts)
}

impl Release {
    /// Why Helm's validation refuses this entry, if it does.
    pub fn fault(&self) -> Option<&'static str> {
        if self.name.is_empty() {
            Some("it has no `name`")
        } else if self.name.contains('/') {
            Some("its `name` is a path")
        } else if Version::parse(&self.version).is_none() {
            Some("its `version` is not valid")
        } else {
            self.flaw
        }
    }

    fn of(entry: &Node) -> Self {
        let mut release = Self::default();
        for key in ["name", "version", "type", "digest", "created"] {
            release.set(key, entry.text_at(&[key]));
        }
        let items = |key| entry.get(key).and_then(Node::items).into_iter().flatten();
        release.set(
            "urls",
            items("urls")
                .next()
                .and_then(Node::text)
                .unwrap_or_default(),
        );
        for key in ["dependencies", "maintainers"] {
            if items(key).any(|item| !item.is_map()) {
                release.check_scalar_item(key);
            }
        }
        for dependency in items("dependencies") {
            release.check_alias(dependency.text_at(&["alias"]));
        }
        release
    }

    fn check_scalar_item(&mut self, list: &str) {
        if matches!(list, "dependencies" | "maintainers") {
            self.flaw = Some("one of its dependencies or maintainers is empty");
        }
    }

    fn check_alias(&mut self, alias: &str) {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        if !is_null(alias) && !alias.chars().all(is_allowed) {
            self.flaw = Some("the `alias` of a dependency has a character that is not allowed");
        }
    }

    fn set(&mut self, key: &str, text: &str) {
        match key {
            "name" | "type" if is_null(text) => {}
            "name" => self.name = text.into(),
            "type" if !matches!(text, "application" | "library") => {
                self.flaw = Some("its `type` is neither `application` nor `library`");
            }
            "version" => self.version = text.into(),
            "urls" => self.url = text.into(),
            "digest" => self.digest = text.into(),
            "created" => self.created = text.into(),
            _ => {}
        }
    }
}

fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null")
}
