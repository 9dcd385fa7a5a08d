//! Holds a built-in object to its type, as the server's strict decoding does: unknown fields, and values of the wrong type.

use crate::Part;
use crate::fault::Rule;
use crate::field::Field;
use crate::forms::{self, Form};
use crate::tree::{Tree, Value};
use crate::types::{self, Member};

/// Fields that were removed before the oldest release in the data, each with its type and its last release.
const REMOVED: [(&str, &str, u64); 4] = [
    ("meta.v1.ObjectMeta", "clusterName", 24),
    ("core.v1.ServiceSpec", "topologyKeys", 21),
    ("core.v1.VolumeResourceRequirements", "claims", 28),
    ("networking.v1.NetworkPolicy", "status", 27),
];

pub(crate) fn check_metadata(tree: &mut Tree, object: usize) {
    let metadata = tree.field(object).get("metadata");
    if metadata.is_set() {
        let index = metadata.index;
        check(tree, index, "meta.v1.ObjectMeta");
    }
}

pub(crate) fn check(tree: &mut Tree, index: usize, type_name: &'static str) {
    let field = tree.field(index);
    if !field.is_set() || field.is_unreadable() || type_name == "any" {
        return;
    }
    if let Some(wanted) = mismatch(field.value(), type_name) {
        return report_type(tree, index, wanted);
    }
    if let Some(inner) = type_name.strip_prefix("[]").or(type_name.strip_prefix("{}")) {
        for at in 0..field.len() {
            check(tree, tree.entries[index].children[at], inner);
        }
    } else if *field.value() == Value::Map {
        check_members(tree, index, type_name);
    } else if !is_well_formed(field, type_name) {
        tree.mark_unreadable(index);
    }
}

/// What the value should have been, if it is something else.
fn mismatch(value: &Value, type_name: &str) -> Option<&'static str> {
    let is_text = matches!(value, Value::Text(_));
    let is_whole = matches!(value, Value::Int(_));
    let is_number = is_whole || matches!(value, Value::Float(_));
    let (fits, wanted) = match type_name {
        "string" | "time" => (is_text, "a string"),
        // Go also reads bytes from a list of numbers.
        "byte" => (is_text || *value == Value::List, "a string"),
        "boolean" => (matches!(value, Value::Bool(_)), "a boolean"),
        "int32" | "int64" => (is_whole, "a whole number"),
        "number" => (is_number, "a number"),
        "int-or-string" => (is_whole || is_text, "a whole number or a string"),
        "quantity" => (is_number || is_text, "a quantity"),
        _ if type_name.starts_with("[]") => (*value == Value::List, "a list"),
        _ => (*value == Value::Map, "a map"),
    };
    (!fits).then_some(wanted)
}

fn is_well_formed(field: Field, type_name: &str) -> bool {
    let has_form = |form: &Form| {
        let fits = (form.fits)(field.text());
        if !fits {
            field.required().form(form);
        }
        fits
    };
    match (type_name, field.value()) {
        ("quantity", Value::Text(_)) => has_form(&forms::QUANTITY),
        ("time", _) => has_form(&forms::TIME),
        ("byte", Value::Text(_)) => has_form(&forms::BASE64),
        ("byte", _) => {
            let is_byte = |item: Field| !item.is_set() || item.int().is_some_and(|number| (0..256).contains(&number));
            let fits = field.children().all(is_byte);
            if !fits {
                field.fault(Rule::Type, "must be a string, but is a list");
            }
            fits
        }
        ("int32" | "int-or-string" | "int64", Value::Int(whole)) => {
            let fits = i32::try_from(*whole).is_ok() || type_name == "int64" && field.int().is_some();
            if !fits {
                field.fault(Rule::Range, "has too many digits for this field");
            }
            fits
        }
        _ => true,
    }
}

fn check_members(tree: &mut Tree, map: usize, type_name: &'static str) {
    let Some(members) = types::members(type_name) else {
        return;
    };
    let release = tree.release;
    for at in 0..tree.entries[map].children.len() {
        let index = tree.entries[map].children[at];
        let field = tree.field(index);
        let was_known = |&(owner, name, last): &(&str, &str, u64)| owner == type_name && name == field.key() && release <= last;
        match members.iter().find(|member| member.name == field.key()) {
            Some(member) if member.releases.contains(&release) => check(tree, index, member.type_name),
            Some(member) => {
                report_other_release(field, member);
                tree.mark_unreadable(index);
            }
            None if REMOVED.iter().any(was_known) => {}
            None => {
                let known = members.iter().filter(|member| member.releases.contains(&release));
                let may_be_new = release > *types::releases().end();
                report_unknown(tree, index, known.map(|member| member.name), may_be_new);
            }
        }
    }
}

fn report_other_release(field: Field, member: &Member) {
    let complaint = match field.release() < *member.releases.start() {
        true => format!("is a field only from Kubernetes 1.{}", member.releases.start()),
        false => format!("is a field only up to Kubernetes 1.{}", member.releases.end()),
    };
    field.report(Rule::UnknownField, &complaint).at(Part::Key).send();
}

/// `may_be_new`: the cluster may have a later schema than ours.
pub(crate) fn report_unknown<'a>(tree: &mut Tree<'a>, index: usize, known: impl Iterator<Item = &'a str>, may_be_new: bool) {
    let field = tree.field(index);
    let near = base::nearest(field.key(), known);
    let is_error = !may_be_new || near.is_some_and(|near| is_slip(field.key(), near));
    let help = match near {
        Some(near) => Some(format!("did you mean `{near}`?")),
        None if may_be_new => Some("it may be newer than the built-in schema".into()),
        None => None,
    };
    let report = field.report(Rule::UnknownField, "is not a known field");
    report.at(Part::Key).error_if(is_error).help(help).send();
    match near {
        Some(near) if is_error && field.parent().get(near).is_absent() => tree.take_for(index, near),
        _ => tree.mark_unreadable(index),
    }
}

/// Whether a name is so close to a known one that no later release would add it. Releases do add plurals.
pub(crate) fn is_slip(name: &str, known: &str) -> bool {
    let distance = strsim::osa_distance(&name.to_lowercase(), &known.to_lowercase());
    distance == 0 || distance == 1 && known.len() > 4 && name.strip_suffix('s') != Some(known)
}

pub(crate) fn report_type(tree: &mut Tree, index: usize, wanted: &str) {
    let field = tree.field(index);
    let help = match (wanted, field.value()) {
        ("a string", Value::Bool(_) | Value::Int(_) | Value::Float(_)) => Some("put the value in quotes"),
        ("a whole number" | "a number", Value::Text(text)) if text.parse::<f64>().is_ok() => Some("take the quotes away"),
        ("a boolean", Value::Text(text)) if text.parse::<bool>().is_ok() => Some("take the quotes away"),
        ("a list", Value::Map) => Some("start each item with `- `"),
        _ => None,
    };
    let complaint = format!("must be {wanted}, but is {}", field.value().type_name());
    field.report(Rule::Type, &complaint).help(help.map(String::from)).send();
    tree.mark_unreadable(index);
}
