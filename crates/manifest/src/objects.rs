//! Patterns that name objects: `KIND`, `KIND/NAME` or `KIND/NAMESPACE/NAME`.

use std::fmt;

use k8s::Identity;

use crate::path::fits_glob;

/// Before a name, the kind may be `*`, or have its group: `KIND.GROUP/NAME`.
#[derive(Clone)]
pub struct Objects {
    kind: String,
    group: Option<String>,
    /// The name may hold `*`.
    name: Option<String>,
}

impl Objects {
    pub fn read(text: &str) -> Option<Self> {
        let (kind, name) = match text.split_once('/') {
            Some((kind, name)) => (kind, Some(name)),
            None => (text, None),
        };
        // Without a name, `a.b` is the path of a field.
        let (kind, group) = match kind.split_once('.') {
            Some((kind, group)) if name.is_some() => (kind, Some(group)),
            _ => (kind, None),
        };
        let is_word = !kind.is_empty() && kind.chars().all(|c| c.is_ascii_alphanumeric());
        let is_kind = is_word || kind == "*" && name.is_some();
        if !is_kind || name == Some("") || !group.is_none_or(is_group) {
            return None;
        }
        Some(Self {
            kind: kind.into(),
            group: group.map(Into::into),
            name: name.map(Into::into),
        })
    }

    pub fn has_name(&self) -> bool {
        self.name.is_some()
    }

    pub fn has_group(&self) -> bool {
        self.group.is_some()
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
        self.has_kind(&id.kind)
            && self.group.as_ref().is_none_or(|group| *group == id.group)
            && self.name.as_ref().is_none_or(fits)
    }
}

fn is_group(text: &str) -> bool {
    text.split('.').all(|label| {
        !label.is_empty()
            && label
                .chars()
                .all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'))
    })
}

impl fmt::Display for Objects {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.kind)?;
        if let Some(group) = &self.group {
            write!(f, ".{group}")?;
        }
        if let Some(name) = &self.name {
            write!(f, "/{name}")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_tells_two_kinds_of_one_name_apart() {
        let pattern = Objects::read("service.serving.knative.dev/web").unwrap();
        assert!(pattern.hold(&Identity::new(
            "serving.knative.dev/v1",
            "Service",
            "a",
            "web"
        )));
        assert!(!pattern.hold(&Identity::new("v1", "Service", "a", "web")));
        assert_eq!(pattern.to_string(), "service.serving.knative.dev/web");
        assert!(Objects::read("spec.replicas").is_none());
    }
}
