//! Holds a custom object to the keywords of its schema that narrow a value.

use std::cell::Cell;
use std::sync::{Arc, LazyLock};

use base::Memo;
use go::regexp::Regexp;
use serde_json::Value as Json;

use super::formats;
use super::schema::{Origin, Schema};
use crate::checks::{alternatives, count};
use crate::fault::Rule;
use crate::field::{Field, Report};
use crate::tree::Value;

/// How many branches of `allOf`, `anyOf`, `oneOf` and `not` may be open at once, and how many are tried for one
/// object. With `$ref`s they can loop, or double at each level.
const MAX_NESTING: usize = 32;
const MAX_BRANCHES: usize = 1_000_000;
/// Keywords of JSON Schema that no definition has, and that are not read.
const UNREAD: [&str; 8] = [
    "if", "dependencies", "dependentRequired", "dependentSchemas", "patternProperties", "propertyNames", "contains", "prefixItems",
];

pub(super) fn check(object: Field, schema: Schema) {
    let branches_left = Cell::new(MAX_BRANCHES);
    let mut walk = Walk { reports: Vec::new(), nesting: 0, is_unsure: false, branches_left: &branches_left };
    walk.value(object, schema);
    for report in walk.reports {
        report.send();
    }
}

/// `None` for a pattern that is not valid.
pub(super) fn pattern(text: &str) -> Option<Arc<Regexp>> {
    static PATTERNS: LazyLock<Memo<String, Option<Arc<Regexp>>>> = LazyLock::new(Memo::default);
    PATTERNS.get(text.into(), || Regexp::new(text).ok().map(Arc::new))
}

struct Walk<'a, 'b> {
    reports: Vec<Report<'a>>,
    nesting: usize,
    /// Something could not be judged, so the lack of a fault proves nothing.
    is_unsure: bool,
    branches_left: &'b Cell<usize>,
}

impl<'a> Walk<'a, '_> {
    fn fault(&mut self, field: Field<'a>, rule: Rule, complaint: &str) {
        self.reports.push(field.report(rule, complaint));
    }

    fn value(&mut self, field: Field<'a>, schema: Schema<'a>) {
        if field.is_unreadable() || !schema.json.is_object() {
            self.is_unsure = true;
            return;
        }
        // Outside a branch, `structure` has checked the type.
        if self.nesting > 0 && !schema.allows(field.value()) {
            return self.fault(field, Rule::Type, &format!("must not be {}", field.value().type_name()));
        }
        if !field.is_set() {
            return;
        }
        for (keyword, argument) in schema.keywords() {
            self.keyword(field, schema, keyword, argument);
        }
        for child in field.children() {
            if let Some(inner) = schema.of_child(child) {
                self.value(child, inner);
            }
        }
    }

    fn keyword(&mut self, field: Field<'a>, schema: Schema<'a>, keyword: &str, argument: &'a Json) {
        let listed = argument.as_array().map_or(&[][..], Vec::as_slice);
        match (keyword, field.value()) {
            ("required", Value::Map) => {
                let missing = listed.iter().filter_map(Json::as_str).map(|key| field.get(key));
                for absent in missing.filter(|found| found.is_absent()) {
                    self.fault(absent, Rule::Required, "");
                }
            }
            ("enum", _) if !listed.is_empty() => self.choice(field, schema, listed),
            ("const", _) => self.choice(field, schema, std::slice::from_ref(argument)),
            ("pattern", Value::Text(text)) => {
                let source = argument.as_str().unwrap_or_default();
                match pattern(source) {
                    Some(pattern) if pattern.is_match(text.as_bytes()) => {}
                    Some(_) => self.fault(field, Rule::Format, &format!("does not match `{source}`")),
                    None => self.is_unsure = true,
                }
            }
            ("format", _) => {
                let name = argument.as_str().unwrap_or_default();
                match formats::fits(name, field) {
                    Some(false) => self.fault(field, Rule::Format, &format!("does not have the format `{name}`")),
                    Some(true) => {}
                    None => self.is_unsure = true,
                }
            }
            ("minLength" | "maxLength", Value::Text(text)) => self.size(field, keyword, argument, text.chars().count(), "character"),
            ("minItems" | "maxItems", Value::List) => self.size(field, keyword, argument, field.len(), "item"),
            ("minProperties" | "maxProperties", Value::Map) => self.size(field, keyword, argument, field.len(), "field"),
            ("minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf", _) => {
                self.bound(field, schema, keyword, argument);
            }
            ("x-kubernetes-list-type", Value::List) if *argument == "map" => unique_keys(field, schema),
            ("x-kubernetes-list-type" | "uniqueItems", Value::List) if self.nesting == 0 && (*argument == "set" || *argument == true) => {
                field.unique_in("value", |item| Some(item.to_json()));
            }
            ("allOf", _) => {
                for branch in listed {
                    let tried = self.branch(field, schema.inner(branch));
                    self.reports.extend(tried.reports);
                    self.is_unsure |= tried.is_unsure;
                }
            }
            ("anyOf" | "oneOf", _) if !listed.is_empty() => self.alternatives(field, schema, listed, keyword == "oneOf"),
            ("not", _) => {
                let tried = self.branch(field, schema.inner(argument));
                self.is_unsure |= tried.is_unsure;
                if tried.reports.is_empty() && !tried.is_unsure {
                    let report = field.report(Rule::Conflict, "has a form that its schema rules out");
                    self.reports.push(report.depends_on(&[field]));
                }
            }
            ("additionalProperties", _) if *argument == false => self.is_unsure = true,
            _ if schema.origin == Origin::JsonSchema && UNREAD.contains(&keyword) => self.is_unsure = true,
            _ => {}
        }
    }

    fn branch(&self, field: Field<'a>, schema: Schema<'a>) -> Self {
        let mut walk = Self { reports: Vec::new(), nesting: self.nesting + 1, is_unsure: false, ..*self };
        match self.branches_left.get().checked_sub(1) {
            Some(left) if self.nesting < MAX_NESTING => {
                self.branches_left.set(left);
                walk.value(field, schema);
            }
            _ => walk.is_unsure = true,
        }
        walk
    }

    fn alternatives(&mut self, field: Field<'a>, schema: Schema<'a>, branches: &'a [Json], wants_one: bool) {
        let tried: Vec<_> = branches.iter().map(|branch| self.branch(field, schema.inner(branch))).collect();
        let fitting = || tried.iter().filter(|walk| walk.reports.is_empty());
        self.is_unsure |= fitting().any(|walk| walk.is_unsure);
        let complaint = match fitting().count() {
            0 => "has none of the forms that its schema allows",
            _ if wants_one && fitting().filter(|walk| !walk.is_unsure).count() > 1 => "has more than one of the forms that its schema allows",
            _ => return,
        };
        let mut keys: Vec<_> = branches.iter().filter_map(|branch| branch["required"][0].as_str()).collect();
        keys.dedup();
        let help = (keys.len() > 1).then(|| format!("the forms differ in {}", alternatives(keys)));
        self.reports.push(field.report(Rule::Conflict, complaint).help(help).depends_on(&[field]));
    }

    fn choice(&mut self, field: Field<'a>, schema: Schema, choices: &[Json]) {
        let is_same = |choice: &Json| match (choice, field.value()) {
            (Json::String(choice), Value::Text(text)) => choice == text,
            (Json::Number(choice), _) => choice.as_f64() == field.number(),
            (Json::String(_), _) => false,
            _ => *choice == field.to_json(),
        };
        if choices.iter().any(is_same) {
            return;
        }
        let words: Vec<_> = choices.iter().map(|choice| choice.as_str().map_or_else(|| choice.to_string(), String::from)).collect();
        let near = base::nearest(field.text(), &words);
        // A later release of a controller may have more choices than we know.
        let is_error = schema.origin != Origin::BuiltIn || near.is_some_and(|near| crate::shape::is_slip(field.text(), near));
        let report = field.report(Rule::Choice, &format!("must be {}", alternatives(&words)));
        self.reports.push(report.error_if(is_error).help(near.map(|near| format!("did you mean `{near}`?"))));
    }

    fn size(&mut self, field: Field<'a>, keyword: &str, limit: &Json, size: usize, unit: &str) {
        let complaint = match limit.as_u64().map(|limit| limit as usize) {
            Some(1) if keyword.starts_with("min") && size == 0 => "must not be empty".into(),
            Some(least) if keyword.starts_with("min") && size < least => format!("must have at least {}", count(least, unit)),
            Some(most) if keyword.starts_with("max") && size > most => format!("has more than {}", count(most, unit)),
            _ => return,
        };
        self.fault(field, Rule::Range, &complaint);
    }

    /// In a definition, `exclusiveMinimum` is a flag for `minimum`. In later JSON Schemas it is a bound of its own.
    fn bound(&mut self, field: Field<'a>, schema: Schema, keyword: &str, argument: &Json) {
        let Some((number, bound)) = field.number().zip(argument.as_f64()) else {
            return;
        };
        let (holds, relation) = match keyword {
            "minimum" if !schema.has("exclusiveMinimum") => (number >= bound, "at least"),
            "maximum" if !schema.has("exclusiveMaximum") => (number <= bound, "at most"),
            "minimum" | "exclusiveMinimum" => (number > bound, "more than"),
            "maximum" | "exclusiveMaximum" => (number < bound, "less than"),
            _ => {
                let times = number / bound;
                (bound <= 0.0 || (times - times.round()).abs() <= 1e-9 * times.abs(), "a multiple of")
            }
        };
        if !holds {
            self.fault(field, Rule::Range, &format!("must be {relation} {argument}"));
        }
    }
}

fn unique_keys<'a>(list: Field<'a>, schema: Schema<'a>) {
    let listed = schema.json["x-kubernetes-list-map-keys"].as_array().into_iter().flatten();
    let keys: Vec<_> = listed.filter_map(Json::as_str).collect();
    if list.len() > 1 && !keys.is_empty() {
        let what = format!("`{}`", keys.join("` and `"));
        list.unique_in(&what, |item| Some(keys.iter().map(|key| item.get(key).to_json()).collect::<Vec<_>>()));
    }
}
