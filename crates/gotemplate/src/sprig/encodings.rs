//! Base64, base32, checksums and JSON.

use base::{Origin, Result};
use data_encoding::{BASE32, BASE64, HEXLOWER};
use sha2::Digest;

use crate::json::{self, Layout};
use crate::{Call, Library, Text, Value};

pub fn register(library: &mut Library) {
    library.add("b64enc", |text: Text| BASE64.encode(&text));
    library.add("b32enc", |text: Text| BASE32.encode(&text));
    library.add("b64dec", |text: Text| {
        or_complaint(go::encoding::decode_base64(&text), 64)
    });
    library.add("b32dec", |text: Text| {
        or_complaint(go::encoding::decode_base32(&text), 32)
    });

    library.add("sha1sum", |text: Text| {
        HEXLOWER.encode(&sha1::Sha1::digest(&*text))
    });
    library.add("sha256sum", |text: Text| {
        HEXLOWER.encode(&sha2::Sha256::digest(&*text))
    });
    library.add("sha512sum", |text: Text| {
        HEXLOWER.encode(&sha2::Sha512::digest(&*text))
    });
    library.add("adler32sum", |text: Text| {
        adler2::adler32_slice(&text).to_string()
    });

    library.add("toJson", |call: &Call, value: Value| {
        encode(call, &value, Layout::COMPACT).map(Option::unwrap_or_default)
    });
    library.add("toPrettyJson", |call: &Call, value: Value| {
        encode(call, &value, Layout::INDENTED).map(Option::unwrap_or_default)
    });
    library.add("mustToJson", |call: &Call, value: Value| {
        must_encode(call, &value, Layout::COMPACT)
    });
    library.add("mustToPrettyJson", |call: &Call, value: Value| {
        must_encode(call, &value, Layout::INDENTED)
    });
    library.add("toRawJson mustToRawJson", |call: &Call, value: Value| {
        must_encode(call, &value, Layout::RAW)
    });
    library.add("fromJson", |text: Text| {
        json::decode_with_origins(&text).unwrap_or_default()
    });
    library.add("mustFromJson", |text: Text| -> Result<Value> {
        Ok(json::decode_with_origins(&text).map_err(|cause| format!("invalid JSON: {cause}"))?)
    });
}

/// Sprig gives the error as the result.
fn or_complaint(decoded: Result<Vec<u8>, usize>, base: u8) -> Vec<u8> {
    decoded
        .unwrap_or_else(|offset| format!("illegal base{base} data at input byte {offset}").into())
}

fn encode(call: &Call, value: &Value, layout: Layout) -> Result<Option<Text>> {
    let own_origin = call
        .machine
        .recording
        .then(|| Origin::computed_from_reads(call.span()));
    Ok(json::encode_with_origins(value, layout, own_origin)?.map(Text::from))
}

fn must_encode(call: &Call, value: &Value, layout: Layout) -> Result<Text> {
    Ok(encode(call, value, layout)?.ok_or("JSON has no infinity and no NaN")?)
}
