//! `toToml` and `mustToToml`.

use base::Result;
use gotemplate::toml::{Layout, encode};
use gotemplate::{Library, Value};

const LAYOUT: Layout = Layout { indent: 2, has_exponents: true };

pub fn register(library: &mut Library) {
    // Helm gives the complaint as the result.
    library.add("toToml", |value: Value| Ok(encode(&value, LAYOUT)?.unwrap_or_else(Vec::from)));
    library.add("mustToToml", |value: Value| -> Result<Vec<u8>> { Ok(encode(&value, LAYOUT)??) });
}
