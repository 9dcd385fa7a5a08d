//! Finds image references by the search rules, also inside strings that hold JSON or YAML.

use base::{Result, Secrecy, Source, Span, bail};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use yaml::{Node, Preset};

use crate::config::Pattern;
use crate::json;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Rule {
    #[serde(rename = "keyMatcher")]
    key: Option<KeyMatcher>,
    #[serde(rename = "valueMatcher")]
    value: Option<Pattern>,
    #[serde(rename = "updateStrategy")]
    strategy: Option<Strategy>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct KeyMatcher {
    name: String,
    path: Vec<StepPattern>,
}

#[derive(Clone, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a key, `{index: N}` or `{allIndexes: true}`"
)]
enum StepPattern {
    Key(String),
    Index {
        index: Option<usize>,
        #[serde(rename = "allIndexes")]
        all: Option<bool>,
    },
}

/// The first that is set counts.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Strategy {
    none: Option<IgnoredAny>,
    #[serde(rename = "entireValue")]
    entire_value: Option<IgnoredAny>,
    json: Option<Inner>,
    yaml: Option<Inner>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Inner {
    #[serde(rename = "searchRules")]
    rules: Vec<Rule>,
}

pub enum Step {
    Key(String),
    Index(usize),
}

/// Is given each reference, with the way to the field that holds it, and may change it.
type Visit<'a> = &'a mut dyn FnMut(&mut String, &[Step]);

/// Leaves the object as it is, if `visit` changes nothing.
pub fn find_images(object: &mut Value, rules: &[Rule], visit: Visit) {
    let rewrites = |rule: &Rule| {
        rule.strategy
            .as_ref()
            .is_some_and(|it| it.json.is_some() || it.yaml.is_some())
    };
    if rules.iter().any(rewrites) {
        replace_images(&mut object.clone(), rules, visit);
    } else {
        replace_images(object, rules, visit);
    }
}

pub fn replace_images(object: &mut Value, rules: &[Rule], visit: Visit) {
    descend(object, &mut Vec::new(), rules, visit);
}

fn descend(value: &mut Value, path: &mut Vec<Step>, rules: &[Rule], visit: Visit) {
    let mut enter = |step, inner: &mut Value| {
        path.push(step);
        match inner {
            Value::String(text) => {
                if let Some(rule) = rules.iter().find(|rule| rule.fits(path, text)) {
                    rule.apply(text, path, visit);
                }
            }
            _ => descend(inner, path, rules, visit),
        }
        path.pop();
    };
    match value {
        Value::Object(fields) => fields
            .iter_mut()
            .for_each(|(key, inner)| enter(Step::Key(key.clone()), inner)),
        Value::Array(items) => items
            .iter_mut()
            .enumerate()
            .for_each(|(index, item)| enter(Step::Index(index), item)),
        _ => {}
    }
}

/// The place of the field at the end of `path`, or as near as can be found.
pub fn locate(node: &Node, path: &[Step]) -> Span {
    let inner = path.first().and_then(|step| match step {
        Step::Key(key) => node.get(key),
        Step::Index(index) => node.items()?.get(*index),
    });
    inner.map_or_else(|| node.span.clone(), |inner| locate(inner, &path[1..]))
}

impl Rule {
    pub fn for_key(name: &str) -> Self {
        Self {
            key: Some(KeyMatcher {
                name: name.into(),
                path: Vec::new(),
            }),
            ..Self::default()
        }
    }

    pub fn check(&self) -> Result<()> {
        self.value.iter().try_for_each(Pattern::check)?;
        match (&self.key, &self.strategy) {
            (None, _) if self.value.is_none() => {
                bail!("a search rule needs `keyMatcher` or `valueMatcher`")
            }
            (Some(key), _) if key.name.is_empty() && key.path.is_empty() => {
                bail!("`keyMatcher` needs `name` or `path`")
            }
            (
                _,
                Some(Strategy {
                    none: None,
                    entire_value: None,
                    json: None,
                    yaml: None,
                }),
            ) => {
                bail!("`updateStrategy` needs one of `none`, `entireValue`, `json` and `yaml`")
            }
            _ => Ok(()),
        }
    }

    fn fits(&self, path: &[Step], text: &str) -> bool {
        self.key.as_ref().is_none_or(|key| key.fits(path))
            && self.value.as_ref().is_none_or(|value| value.fits(text))
    }

    /// A string that does not parse is left alone.
    fn apply(&self, text: &mut String, path: &[Step], visit: Visit) {
        let (inner, tries_yaml) = match &self.strategy {
            Some(Strategy { none: Some(_), .. }) => return,
            Some(Strategy {
                entire_value: None,
                json: Some(inner),
                ..
            }) => (inner, false),
            Some(Strategy {
                entire_value: None,
                yaml: Some(inner),
                ..
            }) => (inner, true),
            _ => return visit(text, path),
        };
        let mut replaced = |mut value| {
            replace_images(&mut value, &inner.rules, &mut |reference, _| {
                visit(reference, path)
            });
            value
        };
        if let Ok(value) = serde_json::from_str(text) {
            *text = json::to_compact(replaced(value));
        } else if tries_yaml && let Some(documents) = read_yaml(text) {
            *text = documents
                .into_iter()
                .map(|value| format!("---\n{}", json::to_yaml(replaced(value))))
                .collect();
        }
    }
}

fn read_yaml(text: &str) -> Option<Vec<Value>> {
    let documents = yaml::parse(&Source::new("", text.to_owned(), Secrecy::Objects)).ok()?;
    let filled = documents.iter().filter(|document| !document.root.is_null());
    filled
        .map(|document| yaml::to_json(&document.root, &Preset::KUBERNETES).ok())
        .collect()
}

impl KeyMatcher {
    fn fits(&self, path: &[Step]) -> bool {
        if !self.name.is_empty() {
            return matches!(path.last(), Some(Step::Key(key)) if *key == self.name);
        }
        let agrees = |pair: (&StepPattern, &Step)| match pair {
            (StepPattern::Key(wanted), Step::Key(key)) => wanted == key,
            (StepPattern::Index { index, all }, Step::Index(at)) => {
                index.map_or(all.is_some(), |index| index == *at)
            }
            _ => false,
        };
        self.path.len() == path.len() && self.path.iter().zip(path).all(agrees)
    }
}
