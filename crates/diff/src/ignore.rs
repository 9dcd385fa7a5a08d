//! What a comparison leaves out: `KIND`, `KIND/NAME`, `FIELD.PATH`, or `KIND[/NAME]:FIELD.PATH`.

use std::str::FromStr;

use k8s::Identity;

use crate::Path;
use crate::path::fits_glob;

#[derive(Clone)]
pub enum Ignore {
    Objects(Objects),
    Field(Option<Objects>, Path),
    /// One word, such as `secret` or `status`: a kind, or a field at the top.
    Word(Objects, Path),
}

#[derive(Clone)]
pub struct Objects {
    kind: String,
    /// May hold `*`.
    name: Option<String>,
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

impl Objects {
    fn read(text: &str) -> Option<Self> {
        let (kind, name) = text.split_once('/').map_or((text, None), |(kind, name)| (kind, Some(name)));
        let is_kind = !kind.is_empty() && kind.chars().all(|c| c.is_ascii_alphanumeric());
        (is_kind && name != Some("")).then(|| Self { kind: kind.into(), name: name.map(Into::into) })
    }

    fn hold(&self, id: &Identity) -> bool {
        id.is_called(&self.kind) && self.name.as_ref().is_none_or(|name| fits_glob(name, &id.name))
    }
}

impl FromStr for Ignore {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // The names of roles hold colons, which are then written `\:`.
        let colon = text.match_indices(':').map(|(at, _)| at).find(|&at| !text[..at].ends_with('\\'));
        let objects = |text: &str| Objects::read(&text.replace("\\:", ":"));
        Ok(match (objects(&text[..colon.unwrap_or(text.len())]), colon) {
            (Some(objects), Some(at)) => Self::Field(Some(objects), text[at + 1..].parse()?),
            (Some(objects), None) if objects.name.is_some() => Self::Objects(objects),
            (Some(objects), None) => Self::Word(objects, text.parse()?),
            (None, _) => Self::Field(None, text.parse()?),
        })
    }
}
