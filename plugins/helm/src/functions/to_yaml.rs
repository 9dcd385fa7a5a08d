//! `toYaml` and `toYamlPretty`. What YAML cannot hold gives `""` for the whole value.

use base::{Origin, Result};
use gotemplate::yaml::{NOT_ENCODABLE, encode};
use gotemplate::{Call, Library, Text, TextBuilder, Value};

pub fn register(library: &mut Library) {
    let own_origin = |call: &Call| {
        call.machine
            .recording
            .then(|| Origin::computed_from_reads(call.span()))
    };
    library.add("toYaml", move |call: &Call, value: Value| {
        let document = encode(&value, true, own_origin(call))?;
        // Charts for Helm 2 lean on the final line feed.
        let keeps_line_feed = super::host(call).dialect.tiller_version.is_some();
        Ok(if keeps_line_feed {
            document.unwrap_or_default().into()
        } else {
            trimmed(document)
        })
    });
    library.add("toYamlPretty", move |call: &Call, value: Value| {
        encode(&value, false, own_origin(call)).map(trimmed)
    });
    library.add("mustToYaml", move |call: &Call, value: Value| {
        super::needs_helm_4(call)?;
        Ok(trimmed(Some(
            encode(&value, true, own_origin(call))?.ok_or(NOT_ENCODABLE)?,
        )))
    });
}

pub fn to_yaml(value: &Value) -> Result<Text> {
    encode(value, true, None).map(trimmed)
}

/// With its final line feed.
pub fn yaml_document(value: &Value) -> Result<Text> {
    Ok(encode(value, true, None)?.ok_or(NOT_ENCODABLE)?.into())
}

fn trimmed(document: Option<TextBuilder>) -> Text {
    let mut document = document.unwrap_or_default();
    document.bytes.pop_if(|last| *last == b'\n');
    document.into()
}
