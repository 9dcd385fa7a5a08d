//! `.helmignore`, which only looks like `.gitignore`.
//!
//! Any rule that fits ignores the path; none brings one back. `!pattern` ignores everything *else*.

use base::{Diagnostic, Result, Source};
use go::glob::{Dialect, Glob};

#[derive(Default)]
pub struct Rules(Vec<Rule>);

struct Rule {
    glob: Glob,
    is_negated: bool,
    folders_only: bool,
    /// Else it is tried on the last name of each path.
    whole_path: bool,
}

impl Rules {
    pub fn parse(file: &Source) -> Result<Self> {
        let (mut rules, mut start) = (Vec::new(), 0);
        for line in file.bytes().split(|&byte| byte == b'\n') {
            let span = file.span(start..start + line.len());
            start += line.len() + 1;
            let line = String::from_utf8_lossy(line);
            let text = line.trim();
            if text.is_empty() || text.starts_with('#') {
                continue;
            } else if text.contains("**") {
                return Err(Diagnostic::new("`**` is not allowed in .helmignore").at(span));
            }
            let pattern = text.strip_prefix('!').unwrap_or(text);
            let pattern = pattern.strip_suffix('/').unwrap_or(pattern);
            let glob = Glob::new(
                pattern.strip_prefix('/').unwrap_or(pattern),
                Dialect::Standard,
            );
            rules.push(Rule {
                glob: glob.ok_or_else(|| Diagnostic::new("this pattern is malformed").at(span))?,
                is_negated: text.starts_with('!'),
                folders_only: text.ends_with('/'),
                whole_path: pattern.contains('/'),
            });
        }
        Ok(Self(rules))
    }

    /// Hidden files directly in the top chart's `templates/` are always ignored.
    pub fn ignores(&self, path: &str, is_folder: bool) -> bool {
        let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
        let fits = |rule: &Rule| {
            (is_folder || !rule.folders_only)
                && rule.glob.matches(if rule.whole_path { path } else { name })
        };
        parent == "templates" && name.starts_with('.')
            || self.0.iter().any(|rule| fits(rule) != rule.is_negated)
    }
}
