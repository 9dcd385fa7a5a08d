//! What a comparison leaves out: `KIND`, `KIND/NAME`, `FIELD.PATH`, or `KIND[/NAME]:FIELD.PATH`.

use std::fmt;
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

/// `KIND`, `KIND/NAME` or `KIND/NAMESPACE/NAME`.
#[derive(Clone)]
pub struct Objects {
    /// Before a name, `*` stands for any.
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
    pub fn read(text: &str) -> Option<Self> {
        let (kind, name) = text
            .split_once('/')
            .map_or((text, None), |(kind, name)| (kind, Some(name)));
        let is_kind = !kind.is_empty() && kind.chars().all(|c| c.is_ascii_alphanumeric());
        let is_kind = is_kind || kind == "*" && name.is_some();
        (is_kind && name != Some("")).then(|| Self {
            kind: kind.into(),
            name: name.map(Into::into),
        })
    }

    pub fn has_kind(&self, kind: &str) -> bool {
        self.kind == "*" || Identity::new("", kind, "", "").is_called(&self.kind)
    }

    pub fn hold(&self, id: &Identity) -> bool {
        let fits = |name: &String| match name.split_once('/') {
            Some((namespace, name)) => {
                fits_glob(namespace, &id.namespace) && fits_glob(name, &id.name)
            }
            None => fits_glob(name, &id.name),
        };
        self.has_kind(&id.kind) && self.name.as_ref().is_none_or(fits)
    }
}

impl fmt::Display for Objects {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.kind)?;
        self.name.iter().try_for_each(|name| write!(f, "/{name}"))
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
        Ok(
            match (objects(&text[..colon.unwrap_or(text.len())]), colon) {
                (Some(objects), Some(at)) => Self::Field(Some(objects), text[at + 1..].parse()?),
                (Some(objects), None) if objects.name.is_some() => Self::Objects(objects),
                (Some(objects), None) => Self::Word(objects, text.parse()?),
                (None, _) => Self::Field(None, text.parse()?),
            },
        )
    }
}
