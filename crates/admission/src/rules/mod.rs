//! The server's own rules for the built-in kinds.

use crate::Part;
use crate::fault::Rule;
use crate::field::Field;
use crate::names;

pub(crate) fn metadata(object: Field) {
    let Some(metadata) = object.get("metadata") else {
        return object.fault(Rule::Required, Part::Value, "lacks `metadata`");
    };
    let kind = object.get("kind").and_then(Field::text).unwrap_or_default();
    if let Some(name) = metadata.get("name")
        && !kind.contains("Role")
        && name.text().is_some_and(|text| !names::is_subdomain(text))
    {
        name.fault(Rule::Name, Part::Value, "is not a valid name");
    }
    for label in metadata.get("labels").into_iter().flat_map(Field::children) {
        if !names::is_qualified(label.key()) {
            label.fault(Rule::Label, Part::Key, "is not a valid key for a label");
        } else if label
            .text()
            .is_some_and(|text| !names::is_label_value(text))
        {
            label.fault(Rule::Label, Part::Value, "is not a valid value for a label");
        }
    }
}
