//! The built-in objects that templates read: `.Capabilities`, `.Chart`, `.Files`, `.Release`, and the methods of `.Values`.

mod api_versions;
mod capabilities;
mod chart;
mod chart_struct;
mod files;
mod release;

use base::{Result, bail};
use gotemplate::{Args, Map, MapType, Text, Value};

pub use api_versions::ApiVersions;
pub use capabilities::Capabilities;
pub use chart::chart_object;
pub use files::Files;
pub use release::release_object;

use crate::values::at_path;

/// The Go type of `.`, `.Values` and `.Template`. The maps inside them are plain.
pub const VALUES_TYPE: &MapType = &MapType {
    name: "common.Values",
    holds_strings: false,
    call_method: Some(call_values_method),
};

fn call_values_method(values: &Map, args: &mut Args) -> Option<Result<Value>> {
    Some(match args.call.name {
        b"AsMap" => args.apply(|| {
            if values.is_empty() {
                Map::default()
            } else {
                values.as_type(MapType::ANY)
            }
        }),
        b"YAML" => args.apply(|| crate::functions::yaml_document(&values.clone().into())),
        b"Table" => args.apply(|path: Text| match at_path(values, &path.lossy()) {
            Some(Value::Map(table)) => Ok(table.as_type(VALUES_TYPE)),
            _ => bail!("there is no map at `{path}`"),
        }),
        b"PathValue" => args.apply(|path: Text| match at_path(values, &path.lossy()) {
            None | Some(Value::Map(_)) => bail!("there is no value at `{path}`, or it is a map"),
            Some(value) => Ok(value),
        }),
        _ => return None,
    })
}
