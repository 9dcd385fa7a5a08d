//! The CEL rules of a schema.
//!
//! Invariant: a rule is a fault only if it gives false, or fails as it surely does on the server. One that we cannot parse,
//! that calls a function which we lack, or that runs too long, passes.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use base::Memo;
use cel::objects::{Key, Map};
use cel::parser::{Expression, PrattParser};
use cel::{ExecutionError, Value as Cel};
use serde_json::Value as Json;

use super::library;
use super::schema::Schema;
use crate::fault::Rule;
use crate::field::Field;
use crate::tree::Value;

const MAX_DEPTH: u16 = 250;
const MAX_NODES: usize = 10_000;
const RESERVED: &str = "true false null in as break const continue else for function if import let loop package namespace return var \
    void while";

struct Program {
    expression: Expression,
    reads_old_value: bool,
    /// With a function missing, another branch's error could come out where the server gives true.
    has_all_functions: bool,
}

/// The crate's other parser takes milliseconds for a rule.
fn parse(source: &str) -> Result<Expression, cel::ParseErrors> {
    let parser = PrattParser::new().enable_optional_syntax(true).enable_ident_escape_syntax(true);
    parser.max_recursion_depth(MAX_DEPTH).max_expression_node_count(MAX_NODES).parse(source)
}

pub(crate) fn has_syntax_error(source: &str) -> bool {
    // Other errors come from our limits, or from macros that the server knows in more forms.
    const STARTS: [&str; 4] = ["Syntax error", "expected ", "unexpected token", "unterminated"];
    let is_about_syntax = |message: &str| STARTS.iter().any(|start| message.starts_with(start));
    parse(source).is_err_and(|errors| errors.errors.first().is_some_and(|error| is_about_syntax(&error.msg)))
}

fn program(source: &str) -> Option<Arc<Program>> {
    static PROGRAMS: LazyLock<Memo<String, Option<Arc<Program>>>> = LazyLock::new(Memo::default);
    PROGRAMS.get(source.into(), || {
        let expression = parse(source).ok()?;
        let references = expression.references();
        Some(Arc::new(Program {
            reads_old_value: references.has_variable("oldSelf"),
            has_all_functions: references.functions().into_iter().all(library::has_function),
            expression,
        }))
    })
}

pub(super) fn check(field: Field, schema: Schema) {
    if !field.is_set() || field.is_unreadable() {
        return;
    }
    if let Some(rules) = schema.json["x-kubernetes-validations"].as_array()
        && field.is_certain()
    {
        library::with_context(|context| {
            let mut scope = context.new_inner_scope();
            scope.add_variable_from_value("self", to_cel(field, Some(schema)));
            for rule in rules {
                run(rule, field, &mut scope);
            }
        });
    }
    for child in field.children() {
        if let Some(inner) = schema.of_child(child) {
            check(child, inner);
        }
    }
}

fn run(rule: &Json, field: Field, scope: &mut cel::Context) {
    let source = rule["rule"].as_str().unwrap_or_default();
    let Some(program) = program(source) else {
        return;
    };
    if program.reads_old_value {
        // A rule about a change is not run for a new object, unless it asks to be.
        if rule["optionalOldSelf"] != true {
            return;
        }
        scope.add_variable_from_value("oldSelf", Cel::Opaque(Arc::new(cel::objects::OptionalValue::none())));
    }
    let help = match scope.resolve(&program.expression) {
        Ok(Cel::Bool(false)) => None,
        Err(ExecutionError::NoSuchKey(_)) if program.has_all_functions => Some("the rule reads a field that is not set".to_owned()),
        Err(error) if program.has_all_functions && library::is_servers_too(&error) => Some("the rule cannot read this value".to_owned()),
        _ => return,
    };
    // A `messageExpression` is not used, since it could quote a value.
    let complaint = match rule["message"].as_str() {
        Some(message) => format!("breaks a rule of its definition: {}", message.trim()),
        None => format!("breaks the rule `{}`", source.split_whitespace().collect::<Vec<_>>().join(" ")),
    };
    field.report(Rule::Cel, &complaint).help(help).send();
}

fn to_cel(field: Field, schema: Option<Schema>) -> Cel {
    let keyword = |name| schema.and_then(|schema| schema.json[name].as_str());
    let child = |child| to_cel(child, schema.and_then(|schema| schema.of_child(child)));
    match field.value() {
        Value::Null => Cel::Null,
        Value::Bool(truth) => Cel::Bool(*truth),
        Value::Int(_) | Value::Float(_) => match field.int() {
            Some(whole) if keyword("type") != Some("number") => Cel::Int(whole),
            _ => Cel::Float(field.number().unwrap_or_default()),
        },
        Value::Text(text) => typed_text(text, keyword("format")),
        Value::List => Cel::List(Arc::new(field.children().map(child).collect())),
        Value::Map => {
            let mut entries = HashMap::with_capacity(field.len());
            for entry in field.children() {
                let key = entry.key();
                let is_property = schema.is_some_and(|schema| schema.property(key).is_some());
                if is_property && !entry.is_set() {
                    continue;
                }
                let value = child(entry);
                if is_property && let Some(escaped) = escape(key) {
                    entries.insert(Key::from(escaped), value.clone());
                }
                entries.insert(Key::from(key), value);
            }
            Cel::Map(Map { map: Arc::new(entries) })
        }
    }
}

/// Text that we cannot read becomes null, with which no comparison has an answer.
fn typed_text(text: &str, format: Option<&str>) -> Cel {
    let typed = match format {
        Some("duration") => go::duration::parse(text).map(Cel::Int),
        Some("date-time") => library::timestamp(text).map(Cel::Int),
        Some("date") => library::timestamp(&format!("{text}T00:00:00Z")).map(Cel::Int),
        Some("byte") => go::encoding::decode_base64(text.as_bytes()).ok().map(Cel::from),
        _ => Some(text.into()),
    };
    typed.unwrap_or(Cel::Null)
}

/// The name by which a rule reads a property whose own name is not an identifier.
fn escape(key: &str) -> Option<String> {
    if RESERVED.split(' ').any(|word| word == key) {
        return Some(format!("__{key}__"));
    }
    let needs_escape = key.contains(['.', '-', '/']) || key.contains("__");
    needs_escape.then(|| key.replace("__", "__underscores__").replace('.', "__dot__").replace('-', "__dash__").replace('/', "__slash__"))
}
