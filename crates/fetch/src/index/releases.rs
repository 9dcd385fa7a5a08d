//! Reads the releases of an index from the parser's events, and builds no tree.

use std::borrow::Cow;
use std::collections::HashMap;

use base::{Result, Source};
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
            (
                Event::Scalar { text, .. },
                [_, Item(_), Value(key)] | [_, Item(_), Value(key), Item(0)],
            ) => {
                releases
                    .last_mut()
                    .into_iter()
                    .for_each(|release| release.set(key, &text));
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
        let read = |entry: &Node| Release {
            version: entry.text_at(&["version"]).into(),
            url: entry
                .get("urls")
                .and_then(|urls| urls.items()?.first()?.text())
                .unwrap_or_default()
                .into(),
            digest: entry.text_at(&["digest"]).into(),
            created: entry.text_at(&["created"]).into(),
        };
        let releases = listed.items().into_iter().flatten().map(read).collect();
        charts.insert(name.text().unwrap_or_default().into(), releases);
    }
    Ok(charts)
}

impl Release {
    fn set(&mut self, key: &str, text: &str) {
        match key {
            "version" => self.version = text.into(),
            "urls" => self.url = text.into(),
            "digest" => self.digest = text.into(),
            "created" => self.created = text.into(),
            _ => {}
        }
    }
}
