//! What a comparison leaves out: `KIND`, `KIND/NAME`, `FIELD.PATH`, or `KIND[/NAME]:FIELD.PATH`.

use std::str::FromStr;

use k8s::Identity;
use manifest::{Objects, Path};

#[derive(Clone)]
pub enum Ignore {
    Objects(Objects),
    Field(Option<Objects>, Path),
    /// The text may name objects or a field, as `status` and `deployment.apps/web` do.
    Word(Objects, Path),
}

impl Ignore {
    pub(crate) fn drops(&self, id: &Identity) -> bool {
        matches!(self, Self::Objects(objects) | Self::Word(objects, _) if objects.hold(id))
    }

    pub(crate) fn field_of(&self, id: &Identity) -> Option<&Path> {
        match self {
            Self::Field(Some(objects), path) => objects.hold(id).then_some(path),
            Self::Field(None, path) | Self::Word(_, path) => Some(path),
            Self::Objects(_) => None,
        }
    }
}

impl FromStr for Ignore {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // The names of roles hold colons, which are then written `\:`.
        let colon = text
            .match_indices(':')
            .map(|(at, _)| at)
            .find(|&at| !text[..at].ends_with('\\'));
        let objects = |text: &str| Objects::read(&text.replace("\\:", ":"));
        let before_colon = &text[..colon.unwrap_or(text.len())];
        Ok(match (objects(before_colon), colon) {
            (Some(objects), Some(at)) => Self::Field(Some(objects), text[at + 1..].parse()?),
            (Some(objects), None) if objects.has_group() => match text.parse() {
                Ok(path) => Self::Word(objects, path),
                Err(_) => Self::Objects(objects),
            },
            (Some(objects), None) if objects.has_name() => Self::Objects(objects),
            (Some(objects), None) => Self::Word(objects, text.parse()?),
            (None, _) => Self::Field(None, text.parse()?),
        })
    }
}
