//! The strategy `Merge`: two YAML files become one, as Helm's values do.

use base::Result;
use serde_json::{Map, Value};
use stage::File;
use yaml::Preset;

pub fn merged(earlier: &File, later: &File) -> Result<File> {
    let mut whole = read(earlier)?;
    stage::merge_values(&mut whole, read(later)?);
    whole.sort_all_objects();
    let name = format!("{} merged with {}", earlier.name, later.name);
    Ok(File::in_memory(
        name,
        yaml::to_yaml(&whole, &Preset::KUBERNETES),
        later.secrecy,
    ))
}

fn read(file: &File) -> Result<Value> {
    let mut values = Value::Object(Map::new());
    stage::merge_values_file(&mut values, &file.text()?).map(|()| values)
}
