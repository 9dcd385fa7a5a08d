//! A chart repository's `index.yaml`.
//!
//! A public one has tens of megabytes, nearly all of which nobody needs, so only the wanted charts are parsed.

mod releases;
pub(crate) mod remote;
mod sections;

use std::collections::HashMap;
use std::sync::OnceLock;

use base::{Diagnostic, Result, Source, did_you_mean};
use bytes::Bytes;
use go::semver::{Range, Version};
use jiff::Timestamp;

use releases::Charts;
pub use releases::Release;

/// A smaller index is parsed whole, which also finds the faults in other charts.
const LARGE_BYTES: usize = 256 << 10;

pub struct Index {
    source: Source,
    sections: HashMap<String, Section>,
    whole: OnceLock<Result<Charts>>,
}

/// A chart's own lines, and its releases if they can be read from those alone.
type Section = (Bytes, OnceLock<Option<Vec<Release>>>);

impl Index {
    pub fn read(source: &Source) -> Result<Self> {
        let bytes = source.bytes();
        let found = (bytes.len() >= LARGE_BYTES)
            .then(|| sections::find(bytes))
            .flatten()
            .into_iter()
            .flatten();
        let sections = found
            .map(|(name, lines)| (name.to_owned(), (bytes.slice(lines), OnceLock::new())))
            .collect();
        let index = Self {
            source: source.clone(),
            sections,
            whole: OnceLock::new(),
        };
        if index.sections.is_empty() {
            index.whole()?;
        }
        Ok(index)
    }

    fn whole(&self) -> Result<&Charts> {
        self.whole
            .get_or_init(|| releases::read(&self.source))
            .as_ref()
            .map_err(Clone::clone)
    }

    /// Lets `choose` take one of the chart's valid releases. Helm and Flux skip the others.
    pub(crate) fn choose<'a>(
        &'a self,
        name: &str,
        wanted: &str,
        choose: impl FnOnce(Vec<&'a Release>) -> Result<&'a Release>,
    ) -> Result<&'a Release> {
        let releases = self.releases(name)?;
        let valid = releases.iter().filter(|release| release.fault().is_none());
        choose(valid.collect()).map_err(|error| {
            let fits = |release: &&Release| {
                let in_range = range(wanted).ok().zip(Version::parse(&release.version));
                release.version == wanted
                    || in_range.is_some_and(|(range, version)| range.contains(&version))
            };
            match releases
                .iter()
                .filter(fits)
                .find_map(|release| Some((&release.version, release.fault()?)))
            {
                Some((version, fault)) => error.with_note(format!(
                    "the index's entry for `{version}` is skipped, because {fault}"
                )),
                None => error,
            }
        })
    }

    /// An index of only that chart, if its lines can be read without the others.
    fn text_of(&self, name: &str) -> Option<Vec<u8>> {
        self.read_alone(name)?;
        Some([sections::START, &self.sections.get(name)?.0].concat())
    }

    fn read_alone(&self, name: &str) -> Option<&[Release]> {
        let (lines, read) = self.sections.get(name)?;
        let releases = read.get_or_init(|| {
            let text = [sections::START, lines].concat();
            let alone = Source::new(self.source.name(), text, self.source.secrecy());
            releases::read(&alone).ok()?.remove(name)
        });
        releases.as_deref()
    }

    fn releases(&self, name: &str) -> Result<&[Release]> {
        if let Some(releases) = self.read_alone(name) {
            return Ok(releases);
        }
        let charts = self.whole()?;
        charts.get(name).map(Vec::as_slice).ok_or_else(|| {
            let mut names: Vec<_> = charts.keys().collect();
            names.sort();
            Diagnostic::new("the index lists no such chart")
                .with_optional_help(did_you_mean(name, names))
        })
    }

    /// The release that is spelled as `wanted`, or else the highest in that range, and of equals the latest.
    pub fn choose_as_flux(&self, name: &str, wanted: &str) -> Result<&Release> {
        let chosen = self.choose(name, wanted, |releases| {
            if let Some(exact) = releases.iter().find(|release| release.version == wanted) {
                return Ok(exact);
            }
            let versions = releases
                .into_iter()
                .map(|release| (release.version.as_str(), release));
            highest(versions, wanted, |release| {
                release.created.parse::<Timestamp>().ok()
            })
        })?;
        if chosen.url.is_empty() {
            return Err(format!("the index gives no URL for version {}", chosen.version).into());
        }
        Ok(chosen)
    }
}

/// Flux wants three parts, and lets a number start with zeros, as in `2025.01.15`.
pub fn full_version(text: &str) -> Option<Version> {
    Version::parse(text).filter(|_| text.split('.').count() >= 3)
}

/// Flux's choice within a range: only full versions count. Among equals, `rank` decides, then the order.
pub fn highest<'a, T, R: Ord>(
    candidates: impl Iterator<Item = (&'a str, T)>,
    wanted: &str,
    rank: impl Fn(&T) -> R,
) -> Result<T> {
    let range = range(wanted)?;
    let mut parsed: Vec<_> = candidates
        .filter_map(|(text, item)| Some((full_version(text)?, text, item)))
        .collect();
    parsed.sort_by(|(a, _, first), (b, _, second)| {
        b.compare(a).then_with(|| rank(second).cmp(&rank(first)))
    });
    match parsed
        .iter()
        .position(|(version, ..)| range.contains(version))
    {
        Some(place) => Ok(parsed.swap_remove(place).2),
        None => Err(none_fits(wanted, parsed.iter().map(|(_, text, _)| text))),
    }
}

/// An empty one takes any release.
pub fn range(wanted: &str) -> Result<Range> {
    let range = Range::parse(if wanted.is_empty() { "*" } else { wanted });
    Ok(range.ok_or_else(|| format!("`{wanted}` is not a version or a range of versions"))?)
}

/// `versions` has the highest first.
pub fn none_fits(wanted: &str, versions: impl Iterator<Item = impl ToString>) -> Diagnostic {
    let highest: Vec<_> = versions
        .take(5)
        .map(|version| version.to_string())
        .collect();
    let help = (!highest.is_empty()).then(|| format!("the highest are: {}", highest.join(", ")));
    Diagnostic::new(format!("no version fits `{wanted}`")).with_optional_help(help)
}

#[cfg(test)]
mod tests {
    use super::*;

    const INDEX: &str = "
annotations: {entries: {web: [{version: 9.0.0, urls: [no]}]}}
entries:
  empty:
  web:
  - {name: web, version: 1.0.0+a, created: '2024-01-01T12:00:00+09:00', urls: [a, mirror]}
  - dependencies: [{name: db, version: 7.0.0, urls: [no]}]
    urls:
    - b # the latest
    name: web
    version: 1.0.0+b
    created: 2024-01-01T06:00:00Z
  - {name: web, version: '2.0', urls: [short]}
  - {name: web, version: 3.0.0-rc.1, urls: [rc]}
  - {name: web, version: 0.1.0}
  - {version: 4.0.0, urls: [nameless]}
  - {name: a/web, version: 4.1.0, urls: [path]}
  - {name: web, version: 4.2.0, type: plugin, urls: [type]}
  - {name: web, version: 4.3.0, dependencies: [{name: db}, {name: db, alias: a.b}], urls: [alias]}
  - {name: web, version: 4.4.0, dependencies: [{name: db}, null], urls: [dependency]}
  - {name: web, version: 4.5.0, maintainers: [null], urls: [maintainer]}
  - {name: web, version: latest, urls: [word]}
  - {name: web, version: 0.02.01, type: null, dependencies: [{name: db}, {name: db}], urls: [padded]}
";

    #[test]
    fn events_and_the_tree_give_the_same_choices() {
        for text in [
            INDEX.to_owned(),
            INDEX
                .replace("[rc]", "*it")
                .replace("empty:", "empty: &it [rc]"),
        ] {
            let index =
                Index::read(&Source::new("index.yaml", text, base::Secrecy::Public)).unwrap();
            let url = |wanted| {
                index
                    .choose_as_flux("web", wanted)
                    .map(|release| release.url.as_str())
                    .ok()
            };
            let wanted = ["", "1.0.0+a", "2.0", "2.x", ">1.0.0-0", "0.1.0"];
            assert_eq!(
                wanted.map(url),
                [Some("b"), Some("a"), Some("short"), None, Some("rc"), None]
            );
            assert_eq!(
                ["0.2.x", "4.x", "4.2.0", "latest"].map(url),
                [Some("padded"), None, None, None]
            );
        }
    }

    fn large(entries: &str) -> Index {
        let text = format!(
            "apiVersion: v1\nentries:\n{entries}generated: {}\n",
            "x".repeat(LARGE_BYTES)
        );
        Index::read(&Source::new("index.yaml", text, base::Secrecy::Public)).unwrap()
    }

    #[test]
    fn a_large_index_is_parsed_only_where_it_is_needed() {
        let index = large(
            "  db:\n  - urls: [\n  web:\n  - version: 1.0.0\n    name: web\n    notes: |\n      db:\n\n    urls: [a]\n",
        );
        assert_eq!(index.choose_as_flux("web", "").unwrap().url, "a");
        assert!(index.whole.get().is_none());
        assert!(
            index
                .releases("db")
                .is_err_and(|error| error.span.is_some())
        );
    }

    #[test]
    fn a_large_index_of_another_layout_is_parsed_whole() {
        let release = "{name: web, version: 1.0.0, urls: [a]}";
        for entries in [
            format!("  db:\n  - &it {release}\n  web:\n  - *it\n"),
            format!("  web:\n  - {release}\n  'db': []\n"),
            format!("    web:\n    - {release}\n"),
        ] {
            let index = large(&entries);
            assert_eq!(index.choose_as_flux("web", "").unwrap().url, "a");
            assert!(index.whole.get().is_some());
        }
    }
}
