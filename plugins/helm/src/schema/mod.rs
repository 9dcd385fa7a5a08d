//! Checks each chart's values against its values.schema.json.

mod adapt;
mod compile;

use base::{Diagnostic, Result, did_you_mean};
use gotemplate::{Data, Map, Value};
use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::Value as Json;
use stage::Context;
use yaml::Document;

use crate::instance::Instance;
use crate::values::find_origin;
use compile::Schema;

/// The place of a chart's values within those of the top chart.
#[derive(Clone, Default)]
struct Place<'c> {
    keys: Vec<String>,
    /// The values.yaml of this chart and those above it, each with the number of keys that lead to it.
    defaults: Vec<(usize, &'c [Document])>,
}

/// The first violation is the error, and the others are its notes.
pub fn validate(root: &Instance, values: &Map, cx: &Context) -> Result<()> {
    let mut violations = Vec::new();
    check_chart(root, values, Place::default(), cx, &mut violations)?;
    let mut violations = violations.into_iter();
    let Some(first) = violations.next() else {
        return Ok(());
    };
    Err(violations.fold(first, |error, other| match &other.span {
        Some(span) => error.with_note_at(format!("also {}, at", other.message), span.clone()),
        None => error.with_note(format!("also {}", other.message)),
    }))
}

fn check_chart<'c>(
    instance: &Instance<'c>,
    values: &Map,
    mut place: Place<'c>,
    cx: &Context,
    violations: &mut Vec<Diagnostic>,
) -> Result<()> {
    place.defaults.push((place.keys.len(), instance.files));
    if let Some(file) = &instance.chart.schema {
        let Schema {
            validator,
            document: schema,
            skipped,
        } = Schema::compile(&file.text()?)?;
        if let Some(first) = skipped.first() {
            let others = if skipped.len() > 1 {
                format!(" and {} more", skipped.len() - 1)
            } else {
                String::new()
            };
            let message = format!(
                "`{}` refers to {first}{others}, which is not fetched",
                file.name
            );
            cx.warn(
                Diagnostic::new(message)
                    .with_note("the values are checked against the rest of the schema"),
            );
        }
        let values = to_json(&values.clone().into())?;
        // A skipped reference fits everything, which these keywords would hold against the values.
        let may_be_ours = |error: &ValidationError| {
            !skipped.is_empty()
                && matches!(
                    error.kind(),
                    Kind::OneOfMultipleValid { .. }
                        | Kind::Not { .. }
                        | Kind::UnevaluatedProperties { .. }
                )
        };
        if !validator.is_valid(&values) {
            let errors = validator
                .iter_errors(&values)
                .filter(|error| !may_be_ours(error));
            violations.extend(errors.map(|error| {
                explain(&error, &schema, &place, cx).with_note(format!("required by {}", file.name))
            }));
        }
    }
    for child in &instance.children {
        if let Some(Value::Map(part)) = values.get(&child.name.as_str().into()) {
            let mut place = place.clone();
            place.keys.push(child.name.clone());
            check_chart(child, &part, place, cx, violations)?;
        }
    }
    Ok(())
}

/// Values are finite trees here: no template has run yet.
fn to_json(value: &Value) -> Result<Json> {
    Ok(match value.data()? {
        Data::Null => Json::Null,
        Data::Bool(truth) => truth.into(),
        Data::Int(number) => (number as i64).into(),
        Data::Float(number) if number.fract() == 0.0 && number.abs() < 1e18 => {
            (number as i64).into()
        }
        Data::Float(number) => number.into(),
        Data::Str(text) => text.lossy().into(),
        Data::List(list) => list.items().iter().map(to_json).collect::<Result<_>>()?,
        Data::Entries(entries) => entries
            .iter()
            .map(|(key, value)| Ok((key.to_string(), to_json(value)?)))
            .collect::<Result<_>>()?,
    })
}

/// The message leaves the value out, as it may be secret.
fn explain(error: &ValidationError, schema: &Json, place: &Place, cx: &Context) -> Diagnostic {
    let steps = error
        .instance_path()
        .as_str()
        .split('/')
        .skip(1)
        .map(|step| step.replace("~1", "/").replace("~0", "~"));
    let mut path: Vec<String> = place.keys.iter().cloned().chain(steps).collect();
    let subject = if path.is_empty() {
        "the values".to_owned()
    } else {
        format!("`{}`", path.join("."))
    };
    let mut help = None;
    let message = match error.kind() {
        Kind::AdditionalProperties { unexpected } if !unexpected.is_empty() => {
            let owner = error
                .schema_path()
                .as_str()
                .trim_end_matches("/additionalProperties");
            let known = schema
                .pointer(&format!("{owner}/properties"))
                .and_then(Json::as_object);
            help = known.and_then(|known| did_you_mean(&unexpected[0], known.keys()));
            path.push(unexpected[0].clone());
            format!(
                "the schema does not allow `{}` in {subject}",
                unexpected.join("`, `")
            )
        }
        Kind::Required { property } => format!(
            "`{}` is missing from {subject}",
            property.as_str().unwrap_or_default()
        ),
        _ => error.masked_with(subject).to_string(),
    };
    let violation = Diagnostic::new(message).with_optional_help(help);
    find_origin(&path, cx, &place.defaults)
        .into_iter()
        .fold(violation, Diagnostic::at)
}
