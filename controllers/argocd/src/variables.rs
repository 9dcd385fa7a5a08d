//! The build variables, such as `$ARGOCD_APP_NAME`, which some fields of a source may hold.

use std::cell::LazyCell;

use base::{At, Diagnostic, Result};
use engine::View;
use yaml::Spanned;

use crate::application::{Application, Source};
use crate::spec::{Text, given};

/// Each is a whole name after a `$`, as in a shell.
const SPECIAL_NAMES: &str = "*#$@!?-0123456789";

pub struct Variables<'a> {
    application: &'a Application,
    source: &'a Source,
    /// It is looked for only if it is used, since the render then changes with every commit.
    revision: LazyCell<Option<String>, Box<dyn FnOnce() -> Option<String> + 'a>>,
    /// A plugin's `env`, under the names that the plugin sees.
    pub further: Vec<(String, String)>,
    view: &'a View,
}

impl<'a> Variables<'a> {
    pub fn new(
        application: &'a Application,
        source: &'a Source,
        revision: impl FnOnce() -> Option<String> + 'a,
        view: &'a View,
    ) -> Self {
        Self {
            application,
            source,
            revision: LazyCell::new(Box::new(revision)),
            further: Vec::new(),
            view,
        }
    }

    /// `$NAME` and `${NAME}`. `$$` gives `$`, and an unknown name gives nothing.
    pub fn expand(&self, text: &Text) -> Result<Text> {
        let mut value = String::new();
        let mut rest = text.as_str();
        while let Some((before, after)) = rest.split_once('$') {
            value.push_str(before);
            let (name, length) = name_at(after);
            rest = &after[length..];
            if length == 0 || name == "$" {
                value.push('$');
            } else if let Some(known) = self.get(name).at(&text.span)? {
                value.push_str(known);
            } else {
                let warning = Diagnostic::new(
                    "Argo CD drops a `$` here, with the name after it, since it has no such variable",
                );
                self.view.warn(
                    warning
                        .at(text.span.clone())
                        .with_help("write `$$` for a `$`"),
                );
            }
        }
        value.push_str(rest);
        Ok(Spanned {
            value,
            span: text.span.clone(),
        })
    }

    fn get(&self, name: &str) -> Result<Option<&str>> {
        let fields = &self.source.fields;
        let revision = |length: usize| -> Result<&str> {
            let Some(whole) = self.revision.as_deref() else {
                let error = Diagnostic::new(format!(
                    "`${name}` is not known, since no commit holds this source"
                ));
                return Err(error.with_help("give a git checkout to `--source`"));
            };
            Ok(whole.get(..length).unwrap_or(whole))
        };
        Ok(Some(match name {
            "ARGOCD_APP_NAME" => &self.application.instance_name,
            "ARGOCD_APP_NAMESPACE" => &self.application.namespace,
            "ARGOCD_APP_PROJECT_NAME" => &self.application.project,
            "ARGOCD_APP_REVISION" => revision(usize::MAX)?,
            "ARGOCD_APP_REVISION_SHORT" => revision(7)?,
            "ARGOCD_APP_REVISION_SHORT_8" => revision(8)?,
            "ARGOCD_APP_SOURCE_PATH" => given(&fields.path).map_or("", |path| path),
            "ARGOCD_APP_SOURCE_REPO_URL" => &fields.repo_url,
            "ARGOCD_APP_SOURCE_TARGET_REVISION" => &fields.target_revision,
            _ => {
                let found = self.further.iter().rfind(|(own, _)| own == name);
                return Ok(found.map(|(_, value)| value.as_str()));
            }
        }))
    }
}

/// The name at the start of what follows a `$`, and how many bytes it takes with its braces.
fn name_at(text: &str) -> (&str, usize) {
    if let Some(inner) = text.strip_prefix('{') {
        return inner
            .find('}')
            .map_or(("", 1), |end| (&inner[..end], end + 2));
    }
    let length = if text.starts_with(|first| SPECIAL_NAMES.contains(first)) {
        1
    } else {
        text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .unwrap_or(text.len())
    };
    (&text[..length], length)
}
