//! `toToml` and `mustToToml`.

use base::Result;
use gotemplate::toml::{Layout, encode};
use gotemplate::{Call, Library, Value};

use super::{host, needs_helm_4};

pub fn register(library: &mut Library) {
    // Helm gives the complaint as the result.
    library.add("toToml", |call: &Call, value: Value| {
        Ok(encode(&value, layout(call))?.unwrap_or_else(Vec::from))
    });
    library.add(
        "mustToToml",
        |call: &Call, value: Value| -> Result<Vec<u8>> {
            needs_helm_4(call)?;
            Ok(encode(&value, layout(call))??)
        },
    );
}

fn layout(call: &Call) -> Layout {
    Layout {
        indent: 2,
        has_exponents: host(call).dialect.has_new_encoders,
    }
}
