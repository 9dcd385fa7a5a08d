//! `fromYaml`, `fromJson`, `fromToml` and their kin.
//!
//! They do not fail: the error becomes the key `Error` of the map, or the one item of the list.
//! Charts do print that by accident, so the usual errors have Go's words.

use base::{Diagnostic, Result, Source};
use gotemplate::{Library, List, ListType, Map, MapType, Text, Value};
use yaml::parser::{self, Problem};

pub fn register(library: &mut Library) {
    const FROM_YAML: &str = "error unmarshaling JSON: while decoding JSON: ";
    library.add("fromYaml", |text: Text| {
        Ok(as_map(parse_yaml(&text)?, Map::default(), FROM_YAML))
    });
    library.add("fromYamlArray", |text: Text| {
        Ok(as_list(
            parse_yaml(&text)?,
            List::new(ListType::Any, Vec::new()),
            FROM_YAML,
        ))
    });
    library.add("fromJson", |text: Text| {
        as_map(
            gotemplate::json::decode_with_origins(&text),
            Map::nil(MapType::ANY),
            "",
        )
    });
    library.add("fromJsonArray", |text: Text| {
        as_list(
            gotemplate::json::decode_with_origins(&text),
            List::nil(ListType::Any),
            "",
        )
    });
    library.add("fromToml", |text: Text| {
        as_map(parse_toml(&text), Map::default(), "")
    });
}

type Parsed = Result<Value, String>;

fn as_map(parsed: Parsed, for_null: Map, context: &str) -> Map {
    let complaint = match parsed {
        Ok(Value::Map(map)) => return map,
        Ok(Value::Nil) => return for_null,
        Ok(other) => mismatch(context, &other, MapType::ANY.name),
        Err(complaint) => complaint,
    };
    Map::from_iter([("Error", complaint.into())])
}

fn as_list(parsed: Parsed, for_null: List, context: &str) -> List {
    let complaint = match parsed {
        Ok(Value::List(list)) => return list,
        Ok(Value::Nil) => return for_null,
        Ok(other) => mismatch(context, &other, ListType::Any.name()),
        Err(complaint) => complaint,
    };
    List::new(ListType::Any, vec![complaint.into()])
}

fn mismatch(context: &str, found: &Value, wanted: &str) -> String {
    let found = match found.kind() {
        "map" => "object",
        "slice" => "array",
        "float64" => "number",
        other => other,
    };
    format!("{context}json: cannot unmarshal {found} into Go value of type {wanted}")
}

/// Only our own limits are real errors: Helm might have succeeded there.
fn parse_yaml(text: &Text) -> Result<Parsed> {
    let source = Source::generated(
        "the text given to `fromYaml`",
        text.to_vec(),
        text.origins().clone(),
    );
    let parsed = match yaml::parse_first(&source) {
        Ok(root) => root
            .map_or(Ok(Value::Nil), |root| {
                gotemplate::yaml::from_generated_yaml(&root)
            })
            .map_err(|error| error.message.clone()),
        Err(error) if matches!(error.problem, Problem::TooDeep | Problem::TooManyAliases) => {
            return Err(Diagnostic::new(&Diagnostic::from(error).message));
        }
        Err(error) => Err(in_go_words(error)),
    };
    Ok(parsed.map_err(|cause| format!("error converting YAML to JSON: yaml: {cause}")))
}

/// go-yaml counts lines from 1 in its scanner but from 0 in its parser, and names no line 0.
fn in_go_words(error: parser::Error) -> String {
    let (words, is_scanner) = match &error.problem {
        Problem::MisplacedColon => (
            "mapping values are not allowed in this context".into(),
            true,
        ),
        Problem::MisplacedItem => (
            "block sequence entries are not allowed in this context".into(),
            true,
        ),
        Problem::BadStart | Problem::Tab => {
            ("found character that cannot start any token".into(), true)
        }
        Problem::BadEscape => ("found unknown escape character".into(), true),
        Problem::BadAnchor => (
            "did not find expected alphabetic or numeric character".into(),
            true,
        ),
        Problem::ExpectedKey => ("did not find expected key".into(), false),
        Problem::ExpectedItem => ("did not find expected '-' indicator".into(), false),
        Problem::ExpectedValue => ("did not find expected node content".into(), false),
        Problem::ExpectedComma(bracket) => {
            (format!("did not find expected ',' or '{bracket}'"), false)
        }
        Problem::UnknownAnchor(name) => return format!("unknown anchor '{name}' referenced"),
        _ => (Diagnostic::from(error.clone()).message.clone(), true),
    };
    match error.span.line() {
        1 => words,
        line => format!("line {}: {words}", line - usize::from(!is_scanner)),
    }
}

fn parse_toml(text: &Text) -> Parsed {
    gotemplate::toml::decode(&text.lossy())
}
