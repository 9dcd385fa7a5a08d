//! Reads a values.schema.json into a validator.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use base::{Result, Source};
use go::url::Url;
use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{Draft, PatternOptions, PatternSyntax, Registry, Validator};
use serde_json::{Value as Json, json};

use super::adapt::{BASE, adapt};

pub struct Schema {
    pub validator: Validator,
    pub document: Json,
    /// The remote documents whose `$ref`s were left out.
    pub skipped: BTreeSet<String>,
}

impl Schema {
    pub fn compile(source: &Source) -> Result<Self> {
        let mut document = serde_json::from_slice(source.bytes())
            .map_err(|error| yaml::invalid_json(source, &error))?;
        let draft = take_draft(&mut document);
        let mut compile = || -> Result<_> {
            let skipped = adapt(&mut document, draft)?;
            check_well_formed(&document, draft)?;
            Ok((validator(&document, draft)?, skipped))
        };
        let (validator, skipped) = compile().map_err(|error| {
            error.prefixed(format!("`{}` is not a valid schema", source.name()))
        })?;
        Ok(Self {
            validator,
            document,
            skipped,
        })
    }
}

/// Formats are left aside, since the meta-schemas would hold Go's patterns to JavaScript's syntax.
fn check_well_formed(document: &Json, draft: Draft) -> Result<()> {
    let meta = match draft {
        Draft::Draft4 => jsonschema::draft4::meta::validator(),
        Draft::Draft6 => jsonschema::draft6::meta::validator(),
        Draft::Draft7 => jsonschema::draft7::meta::validator(),
        Draft::Draft201909 => jsonschema::draft201909::meta::validator(),
        _ => jsonschema::draft202012::meta::validator(),
    };
    if meta.is_valid(document) {
        return Ok(());
    }
    match meta
        .iter_errors(document)
        .find(|error| !is_about_formats(error.kind()))
    {
        Some(error) => Err(error
            .masked_with(format!("`#{}`", error.instance_path()))
            .to_string()
            .into()),
        None => Ok(()),
    }
}

fn is_about_formats(kind: &Kind) -> bool {
    match kind {
        Kind::Format { .. } => true,
        Kind::PropertyNames { error } => is_about_formats(error.kind()),
        Kind::AnyOf { context } => context
            .iter()
            .any(|errors| errors.iter().all(|error| is_about_formats(error.kind()))),
        _ => false,
    }
}

/// The document is reached through a reference, which keeps the crate from checking it again, formats and all.
fn validator(document: &Json, draft: Draft) -> Result<Validator> {
    let registry = Registry::new()
        .draft(draft)
        .add(BASE, draft.create_resource_ref(document))
        .and_then(|added| added.prepare());
    let registry = registry.map_err(|error| error.to_string())?;
    let options = jsonschema::options()
        .with_draft(draft)
        .with_registry(&registry)
        .with_pattern_options(PatternOptions::regex().syntax(PatternSyntax::Engine))
        // Helm's checks of these are looser than the standard's. Only drafts up to 7 check formats at all.
        .with_format("uri", |text| {
            Url::parse(text).is_ok_and(|url| !url.scheme.is_empty())
        })
        .with_format("uri-reference", |text| {
            Url::parse(text).is_ok() && !text.contains('\\')
        })
        .with_format("hostname", is_hostname)
        // Helm knows these in every draft.
        .with_format("semver", |text| {
            go::semver::Version::parse(text).is_some_and(|version| version.to_string() == text)
        })
        .with_format("uuid", as_in_latest_draft("uuid"))
        .with_format("duration", as_in_latest_draft("duration"));
    Ok(options
        .build(&json!({"$ref": BASE}))
        .map_err(|error| error.to_string())?)
}

fn as_in_latest_draft(format: &'static str) -> impl Fn(&str) -> bool {
    let validator = LazyLock::new(move || {
        jsonschema::options()
            .should_validate_formats(true)
            .build(&json!({"format": format}))
            .ok()
    });
    move |text| {
        validator
            .as_ref()
            .is_some_and(|validator| validator.is_valid(&text.into()))
    }
}

fn is_hostname(text: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.trim_matches('-') == label
            && label
                .bytes()
                .all(|b| b.is_ascii_alphanumeric() || b == b'-')
    };
    let name = text.strip_suffix('.').unwrap_or(text);
    name.len() <= 253 && name.split('.').all(is_label)
}

/// Helm's validator accepts either scheme in `$schema`, and takes the latest draft when in doubt.
fn take_draft(schema: &mut Json) -> Draft {
    let named = schema
        .as_object_mut()
        .and_then(|keywords| keywords.shift_remove("$schema"));
    let drafts = [
        ("draft-04", Draft::Draft4),
        ("draft-06", Draft::Draft6),
        ("draft-07", Draft::Draft7),
        ("2019-09", Draft::Draft201909),
    ];
    let named = named.as_ref().and_then(Json::as_str).unwrap_or_default();
    drafts
        .into_iter()
        .find(|(name, _)| named.contains(name))
        .map_or(Draft::Draft202012, |(_, draft)| draft)
}
