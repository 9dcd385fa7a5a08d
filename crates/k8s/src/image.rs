//! The names of container images, and the platforms of a multi-platform image.

use std::fmt;

use base::{Diagnostic, Result, bail};
use serde::Deserialize;

pub const DOCKER_HUB: &str = "index.docker.io";

/// In its normal form: `nginx` is `index.docker.io/library/nginx`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Repository {
    pub registry: String,
    pub path: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImageName {
    pub repository: Repository,
    pub tag: Option<String>,
    pub digest: Option<String>,
}

impl ImageName {
    pub fn parse(text: &str) -> Result<Self> {
        let invalid =
            |cause: &str| Diagnostic::new(format!("`{text}` is not an image reference: {cause}"));
        let (name, digest) = text
            .split_once('@')
            .map_or((text, None), |(name, digest)| (name, Some(digest)));
        let (name, tag) = name
            .rsplit_once(':')
            .filter(|(_, tag)| !tag.contains('/'))
            .unwrap_or((name, ""));
        let (registry, path) = name
            .split_once('/')
            .filter(|(first, _)| first.contains(['.', ':']))
            .unwrap_or((DOCKER_HUB, name));
        let holds_only = |text: &str, marks: &str| {
            text.chars()
                .all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
        };
        if digest.is_some_and(|digest| !is_digest(digest)) {
            return Err(invalid(
                "a digest is `sha256:` and 64 lower-case hexadecimal digits",
            ));
        } else if tag.len() > 128 || !holds_only(tag, "_-.") {
            return Err(invalid(
                "a tag has up to 128 letters, digits, `_`, `-` and `.`",
            ));
        } else if !(2..=255).contains(&path.len())
            || !holds_only(path, "_-./")
            || path.contains(char::is_uppercase)
        {
            return Err(invalid(
                "a repository has 2 to 255 lower-case letters, digits, `_`, `-`, `.` and `/`",
            ));
        } else if !holds_only(registry, "_-.:[]") || registry.ends_with(':') {
            return Err(invalid("its registry is not a host's name"));
        }
        let registry = if registry == "docker.io" {
            DOCKER_HUB
        } else {
            registry
        };
        let library = if registry == DOCKER_HUB && !path.contains('/') {
            "library/"
        } else {
            ""
        };
        Ok(Self {
            repository: Repository {
                registry: registry.into(),
                path: format!("{library}{path}"),
            },
            tag: (!tag.is_empty()).then(|| tag.into()),
            digest: digest.map(Into::into),
        })
    }

    /// For a name whose tag something else chooses.
    pub fn bare(self) -> Result<Repository> {
        if self.tag.is_some() || self.digest.is_some() {
            bail!(
                "`tagSelection` chooses the tag of `{}`, so its name can have no tag or digest",
                self.repository
            );
        }
        Ok(self.repository)
    }
}

pub fn is_digest(text: &str) -> bool {
    let is_hex = |digits: &str| {
        digits
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    };
    text.strip_prefix("sha256:")
        .is_some_and(|digits| digits.len() == 64 && is_hex(digits))
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.registry, self.path)
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Platform {
    pub os: String,
    pub architecture: String,
    pub variant: String,
    #[serde(rename = "os.version")]
    os_version: String,
    #[serde(rename = "os.features")]
    os_features: Vec<String>,
    features: Vec<String>,
}

impl Platform {
    pub fn parse(text: &str) -> Result<Self> {
        let (names, os_version) = text.split_once(':').unwrap_or((text, ""));
        let (os, architecture, variant) = match names.split('/').collect::<Vec<_>>()[..] {
            [os, architecture] => (os.into(), architecture.into(), String::new()),
            [os, architecture, variant] => (os.into(), architecture.into(), variant.into()),
            _ => bail!("`{text}` is not a platform such as `linux/amd64` or `linux/arm/v7`"),
        };
        Ok(Self {
            os,
            architecture,
            variant,
            os_version: os_version.into(),
            ..Self::default()
        })
    }

    /// The system and the architecture must be equal. The rest counts only where `self` gives it.
    pub fn admits(&self, offered: &Self) -> bool {
        let agrees = |wanted: &String, offered| wanted.is_empty() || wanted == offered;
        let has_all = |wanted: &[String], offered: &[String]| {
            wanted.iter().all(|feature| offered.contains(feature))
        };
        (&self.os, &self.architecture) == (&offered.os, &offered.architecture)
            && agrees(&self.variant, &offered.variant)
            && agrees(&self.os_version, &offered.os_version)
            && has_all(&self.os_features, &offered.os_features)
            && has_all(&self.features, &offered.features)
    }
}

/// Lock files hold this text.
impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.os, self.architecture)?;
        let (os_features, features) = (self.os_features.join(","), self.features.join(","));
        let parts = [
            ("/", &self.variant),
            (":", &self.os_version),
            (" os.features=", &os_features),
            (" features=", &features),
        ];
        parts
            .iter()
            .filter(|(_, part)| !part.is_empty())
            .try_for_each(|(mark, part)| write!(f, "{mark}{part}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_normalised() {
        for (text, repository, tag) in [
            ("nginx", "index.docker.io/library/nginx", None),
            (
                "docker.io/nginx:1",
                "index.docker.io/library/nginx",
                Some("1"),
            ),
            ("localhost/web", "index.docker.io/localhost/web", None),
            ("localhost:5000/web", "localhost:5000/web", None),
        ] {
            let name = ImageName::parse(text).unwrap();
            assert_eq!(
                (name.repository.to_string().as_str(), name.tag.as_deref()),
                (repository, tag)
            );
        }
        for text in [
            "",
            "a",
            "Web",
            "web:a+b",
            "web@sha256:12",
            "a b.example/web",
            "https://a.example/web",
        ] {
            assert!(ImageName::parse(text).is_err(), "{text}");
        }
    }
}
