//! A chart repository's `index.yaml`.
//!
//! A public one has tens of megabytes, nearly all of which nobody needs, so no tree is built.

use std::borrow::Cow;
use std::collections::HashMap;

use base::{Diagnostic, Result, Source, did_you_mean};
use go::semver::{Range, Version};
use jiff::Timestamp;
use yaml::Node;
use yaml::parser::{self, Event};

#[derive(Default)]
pub struct Index {
    charts: HashMap<String, Vec<Release>>,
}

#[derive(Default)]
pub struct Release {
    pub version: String,
    /// The first of its `urls`, or empty.
    pub url: String,
    pub digest: String,
    created: String,
}

/// Where the parser is in an open list or map.
enum Place<'a> {
    Item(usize),
    Key,
    Value(Cow<'a, str>),
}

impl Index {
    pub fn read(source: &Source) -> Result<Self> {
        let (mut index, mut open, mut has_alias) = (Self::default(), Vec::new(), false);
        let mut releases = Vec::new();
        parser::parse(source, 1, &mut |event, _| {
            use Place::{Item, Key, Value};
            let in_entries = matches!(open.first(), Some(Value(key)) if key == "entries");
            let mut ended = Cow::Borrowed("");
            match (event, open.get(1..).filter(|_| in_entries).unwrap_or_default()) {
                (Event::Start { is_map, .. }, way) => {
                    releases.extend(matches!(way, [Value(_), Item(_)]).then(Release::default));
                    open.push(if is_map { Key } else { Item(0) });
                    return Ok(());
                }
                (Event::End, way) => {
                    if let [Value(name), _] = way {
                        index.charts.insert(name.to_string(), std::mem::take(&mut releases));
                    }
                    open.pop();
                }
                (Event::Scalar { text, .. }, [_, Item(_), Value(key), rest @ ..]) if matches!(rest, [] | [Item(0)]) => {
                    releases.last_mut().into_iter().for_each(|release| release.set(key, &text));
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
        if has_alias { Self::from_tree(source) } else { Ok(index) }
    }

    /// The slow way, which resolves aliases. Helm writes none.
    fn from_tree(source: &Source) -> Result<Self> {
        let (root, mut index) = (yaml::parse_first(source)?, Self::default());
        let entries = root.as_ref().and_then(|root| root.get("entries")).filter(|entries| entries.is_map());
        for (name, listed) in entries.map(Node::entries).transpose()?.unwrap_or_default() {
            let read = |entry: &Node| Release {
                version: entry.text_at(&["version"]).into(),
                url: entry.get("urls").and_then(|urls| urls.items()?.first()?.text()).unwrap_or_default().into(),
                digest: entry.text_at(&["digest"]).into(),
                created: entry.text_at(&["created"]).into(),
            };
            let releases = listed.items().into_iter().flatten().map(read).collect();
            index.charts.insert(name.text().unwrap_or_default().into(), releases);
        }
        Ok(index)
    }

    pub(crate) fn releases(&self, name: &str) -> Result<&[Release]> {
        self.charts.get(name).map(Vec::as_slice).ok_or_else(|| {
            let mut names: Vec<_> = self.charts.keys().collect();
            names.sort();
            Diagnostic::new("the index lists no such chart").with_optional_help(did_you_mean(name, names))
        })
    }

    /// The release that is spelled as `wanted`, or else the highest in that range, and of equals the latest.
    pub fn choose_as_flux(&self, name: &str, wanted: &str) -> Result<&Release> {
        let releases = self.releases(name)?;
        let exact = releases.iter().find(|release| !wanted.is_empty() && release.version == wanted);
        let versions = releases.iter().map(|release| (release.version.as_str(), release));
        let chosen =
            exact.map_or_else(|| highest(versions, wanted, |release| release.created.parse::<Timestamp>().ok()), Ok)?;
        if chosen.url.is_empty() {
            return Err(format!("the index gives no URL for version {}", chosen.version).into());
        }
        Ok(chosen)
    }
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

/// Flux's choice within a range: only versions of three numbers count. Among equals, `rank` decides, then the order.
pub fn highest<'a, T, R: Ord>(
    candidates: impl Iterator<Item = (&'a str, T)>,
    wanted: &str,
    rank: impl Fn(&T) -> R,
) -> Result<T> {
    let range = Range::parse(if wanted.is_empty() { "*" } else { wanted });
    let range = range.ok_or_else(|| format!("`{wanted}` is not a version or a range of versions"))?;
    let whole = |text: &str| Version::parse(text).filter(|it| it.to_string() == text.strip_prefix('v').unwrap_or(text));
    let mut parsed: Vec<_> = candidates.filter_map(|(text, item)| Some((whole(text)?, item))).collect();
    parsed.sort_by(|(a, first), (b, second)| b.compare(a).then_with(|| rank(second).cmp(&rank(first))));
    match parsed.iter().position(|(version, _)| range.contains(version)) {
        Some(place) => Ok(parsed.swap_remove(place).1),
        None => {
            let highest: Vec<_> = parsed.iter().take(5).map(|(version, _)| version.to_string()).collect();
            let help = (!highest.is_empty()).then(|| format!("the highest are: {}", highest.join(", ")));
            Err(Diagnostic::new(format!("no version fits `{wanted}`")).with_optional_help(help))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const INDEX: &str = "
annotations: {entries: {web: [{version: 9.0.0, urls: [no]}]}}
entries:
  empty:
  web:
  - {version: 1.0.0+a, created: '2024-01-01T12:00:00+09:00', urls: [a, mirror]}
  - dependencies: [{name: db, version: 7.0.0, urls: [no]}]
    urls:
    - b # the latest
    version: 1.0.0+b
    created: 2024-01-01T06:00:00Z
  - {version: '2.0', urls: [short]}
  - {version: 3.0.0-rc.1, urls: [rc]}
  - {version: 0.1.0}
";

    #[test]
    fn events_and_the_tree_give_the_same_choices() {
        for text in [INDEX.to_owned(), INDEX.replace("[rc]", "*it").replace("empty:", "empty: &it [rc]")] {
            let index = Index::read(&Source::new("index.yaml", text, base::Secrecy::Public)).unwrap();
            let url = |wanted| index.choose_as_flux("web", wanted).map(|release| release.url.as_str()).ok();
            let wanted = ["", "1.0.0+a", "2.0", "2.x", ">1.0.0-0", "0.1.0"];
            assert_eq!(wanted.map(url), [Some("b"), Some("a"), Some("short"), None, Some("rc"), None]);
        }
    }
}
