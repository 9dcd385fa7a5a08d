//! The images that a change brings or takes away.

use manifest::{IMAGE_KEY, Step, holds_user_data, images_in};
use serde_json::Value;

use crate::FieldChange;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct ImageChange {
    pub after: Option<String>,
    pub before: Option<String>,
}

impl ImageChange {
    pub(crate) fn new(before: Option<&str>, after: Option<&str>) -> Self {
        Self {
            before: before.map(Into::into),
            after: after.map(Into::into),
        }
    }
}

pub fn added(value: &Value) -> impl Iterator<Item = ImageChange> {
    images_in(value)
        .into_iter()
        .map(|image| ImageChange::new(None, Some(image)))
}

pub fn removed(value: &Value) -> impl Iterator<Item = ImageChange> {
    images_in(value)
        .into_iter()
        .map(|image| ImageChange::new(Some(image), None))
}

pub fn changed(fields: &[FieldChange]) -> Vec<ImageChange> {
    let mut found = Vec::new();
    for FieldChange {
        path,
        before,
        after,
        ..
    } in fields
    {
        if matches!(path.0.first(), Some(Step::Key(top)) if holds_user_data(top)) {
            continue;
        }
        let old = before.as_ref().and_then(Value::as_str);
        let new = after.as_ref().and_then(Value::as_str);
        if matches!(path.0.last(), Some(Step::Key(key)) if key == IMAGE_KEY)
            && old.or(new).is_some()
        {
            found.push(ImageChange::new(old, new));
        }
        found.extend(before.iter().flat_map(removed));
        found.extend(after.iter().flat_map(added));
    }
    found
}
