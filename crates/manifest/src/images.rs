//! The images of an object: each string under a key `image`.

use serde_json::Value;

pub const IMAGE_KEY: &str = "image";

/// The keys below these fields are the user's own, and their values may be secret.
pub fn holds_user_data(key: &str) -> bool {
    matches!(key, "data" | "stringData" | "metadata")
}

pub fn images_in(value: &Value) -> Vec<&str> {
    let mut images = Vec::new();
    match value {
        Value::Array(items) => images.extend(items.iter().flat_map(images_in)),
        Value::Object(fields) => {
            images.extend(fields.get(IMAGE_KEY).and_then(Value::as_str));
            for (key, inner) in fields {
                if !holds_user_data(key) {
                    images.extend(images_in(inner));
                }
            }
        }
        _ => {}
    }
    images
}
