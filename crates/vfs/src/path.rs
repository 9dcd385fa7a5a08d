//! A path that is known to stay inside its root.

use std::fmt;

use base::{Result, bail};

/// Slash-separated, with no `.` or `..`. The root itself is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RelPath(String);

impl RelPath {
    /// Cleans the path as text, as kapp-controller does: `a/../b` is `b`, and `/config` is `config`.
    pub fn new(path: &str) -> Result<Self> {
        Self::default().join(path)
    }

    /// The result must stay inside `self`.
    pub fn join(&self, path: &str) -> Result<Self> {
        let cleaned = go::path::clean(path.trim_start_matches('/').as_bytes());
        match String::from_utf8_lossy(&cleaned) {
            inner if inner.split('/').next() == Some("..") => {
                bail!("the path `{path}` leads outside its folder")
            }
            inner if inner == "." => Ok(self.clone()),
            inner => Ok(self.child(&inner)),
        }
    }

    /// `name` must be clean already.
    pub(crate) fn child(&self, name: &str) -> Self {
        Self(if self.is_root() {
            name.to_owned()
        } else {
            format!("{}/{name}", self.0)
        })
    }

    /// In the order of paths, all that lies below this folder comes right after it.
    pub fn start_of_children(&self) -> Self {
        self.child("")
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the two are one, or one lies below the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        self == other || self.below(other).or(other.below(self)).is_some()
    }

    /// The rest of this path, if it lies below `folder`.
    pub fn below(&self, folder: &Self) -> Option<&str> {
        let rest = self
            .0
            .strip_prefix(&folder.0)
            .filter(|rest| !rest.is_empty())?;
        if folder.is_root() {
            Some(rest)
        } else {
            rest.strip_prefix('/')
        }
    }
}

impl fmt::Display for RelPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_root() { "." } else { &self.0 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dots_may_not_leave_the_root() {
        assert_eq!(RelPath::new("/a/./x/../b/").unwrap().as_str(), "a/b");
        assert_eq!(RelPath::new("..a").unwrap().as_str(), "..a");
        assert!(RelPath::new("a/../../b").is_err() && RelPath::new("/../b").is_err());
    }

    #[test]
    fn below_compares_whole_names() {
        let path = |text| RelPath::new(text).unwrap();
        assert_eq!(path("src/a").below(&path("src")), Some("a"));
        assert_eq!(path("src-x/a").below(&path("src")), None);
    }
}
