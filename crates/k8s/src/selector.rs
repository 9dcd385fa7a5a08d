//! Label selectors, as text and as fields: `app=web,tier notin (db, cache),!canary`.

use std::collections::BTreeMap;
use std::str::FromStr;

use base::{At, Diagnostic};
use serde::Deserialize;
use yaml::Spanned;

#[derive(Default)]
pub struct Selector(Vec<(String, Test)>);

enum Test {
    Present,
    Absent,
    In(Vec<String>),
    NotIn(Vec<String>),
    Above(i64),
    Below(i64),
}

/// A selector as an object has it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SelectorFields {
    match_labels: BTreeMap<String, String>,
    match_expressions: Vec<Expression>,
}

#[derive(Deserialize)]
struct Expression {
    key: String,
    operator: Spanned<String>,
    #[serde(default)]
    values: Vec<String>,
}

impl Selector {
    pub fn of_fields(fields: SelectorFields) -> Result<Self, Diagnostic> {
        let labels = fields.match_labels.into_iter();
        let mut terms: Vec<_> = labels
            .map(|(key, value)| (key, Test::In(vec![value])))
            .collect();
        for Expression {
            key,
            operator,
            values,
        } in fields.match_expressions
        {
            let test = match (operator.as_str(), values.is_empty()) {
                ("In", false) => Ok(Test::In(values)),
                ("NotIn", false) => Ok(Test::NotIn(values)),
                ("Exists", true) => Ok(Test::Present),
                ("DoesNotExist", true) => Ok(Test::Absent),
                ("In" | "NotIn", true) => Err("this operator needs `values`"),
                ("Exists" | "DoesNotExist", false) => Err("this operator takes no `values`"),
                _ => Err("the operator must be `In`, `NotIn`, `Exists` or `DoesNotExist`"),
            };
            terms.push((key, test.at(&operator.span)?));
        }
        Ok(Self(terms))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches<'a>(&self, label: impl Fn(&str) -> Option<&'a str>) -> bool {
        self.0.iter().all(|(key, test)| {
            let value = label(key);
            let is_among =
                |values: &[String]| values.iter().any(|listed| Some(listed.as_str()) == value);
            let number = || value?.parse::<i64>().ok();
            match test {
                Test::Present => value.is_some(),
                Test::Absent => value.is_none(),
                Test::In(values) => is_among(values),
                Test::NotIn(values) => !is_among(values),
                Test::Above(bound) => number().is_some_and(|number| number > *bound),
                Test::Below(bound) => number().is_some_and(|number| number < *bound),
            }
        })
    }
}

impl FromStr for Selector {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let mut in_brackets = false;
        let terms = text.split(|c| {
            in_brackets = c == '(' || in_brackets && c != ')';
            c == ',' && !in_brackets
        });
        let invalid = |term: &str| {
            Diagnostic::new(format!(
                "`{}` is not a valid term of a selector",
                term.trim()
            ))
            .with_help("the forms are `a`, `!a`, `a=b`, `a!=b`, `a in (b,c)` and `a notin (b,c)`")
        };
        terms
            .map(|term| parse_term(term.trim()).ok_or_else(|| invalid(term)))
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

fn parse_term(term: &str) -> Option<(String, Test)> {
    let key = |key: &str| {
        let (prefix, name) = key.split_once('/').unwrap_or(("a", key));
        let is_domain = prefix
            .split('.')
            .all(|part| is_name(part) && !part.contains(|c: char| c.is_uppercase()));
        (is_domain && is_name(name)).then(|| key.to_owned())
    };
    if let Some(absent) = term.strip_prefix('!') {
        return Some((key(absent.trim())?, Test::Absent));
    }
    let (name, rest) = term.split_at(
        term.find(|c: char| c.is_whitespace() || "=!<>".contains(c))
            .unwrap_or(term.len()),
    );
    let operators = ["==", "=", "!=", ">", "<", "in", "notin"];
    let split = operators
        .into_iter()
        .find_map(|operator| Some((operator, rest.trim().strip_prefix(operator)?.trim())));
    let value = |text: &str| {
        Some(text.trim().to_owned()).filter(|value| value.is_empty() || is_name(value))
    };
    let values = |text: &str| {
        text.strip_prefix('(')?
            .strip_suffix(')')?
            .split(',')
            .map(value)
            .collect::<Option<_>>()
    };
    let test = match split {
        None if rest.is_empty() => Test::Present,
        None => return None,
        Some(("==" | "=", text)) => Test::In(vec![value(text)?]),
        Some(("!=", text)) => Test::NotIn(vec![value(text)?]),
        Some((">", text)) => Test::Above(text.parse().ok()?),
        Some(("<", text)) => Test::Below(text.parse().ok()?),
        Some(("in", text)) => Test::In(values(text)?),
        Some((_, text)) => Test::NotIn(values(text)?),
    };
    Some((key(name)?, test))
}

fn is_name(text: &str) -> bool {
    let is_inner = |c: char| "-_.".contains(c);
    (1..=63).contains(&text.len())
        && text.trim_matches(is_inner) == text
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || is_inner(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_term_must_hold() {
        let labels = [("app", "web"), ("example.com/rank", "7")];
        let selects = |text: &str| {
            text.parse::<Selector>()
                .unwrap()
                .matches(|key| Some(labels.iter().find(|(name, _)| *name == key)?.1))
        };
        for text in [
            "",
            "app",
            "app == web,!tier",
            "app in (db, web),tier!=x",
            "example.com/rank>6",
            "a notin (b)",
        ] {
            assert!(selects(text), "{text}");
        }
        for text in [
            "app=",
            "app,tier",
            "app notin (web)",
            "example.com/rank<7",
            "!app",
        ] {
            assert!(!selects(text), "{text}");
        }
    }

    #[test]
    fn what_kubernetes_refuses() {
        for text in [
            "app: web",
            "app=web,",
            "app=a/b",
            "app in web",
            "=web",
            "app=web.*",
            "a>b",
        ] {
            assert!(text.parse::<Selector>().is_err(), "{text}");
        }
    }
}
