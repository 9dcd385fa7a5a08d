//! What the renders themselves have found: their failures and their lints.

use base::{Diagnostic, Lint};
use engine::{Choice, Output, Results};
use k8s::{Identity, Object};

use crate::finding::Finding;
use crate::rules::{self, Rule};

pub fn failure<'r>(output: &'r Output, error: Diagnostic, results: &Results) -> Finding<'r> {
    // Among plain manifests, a controller's object often comes without what it would take to render it.
    let may_lack_source = results.session().config.offline || output.has_missed_object();
    if may_lack_source && is_plain_manifest(output, results) {
        let warning = error.prefixed("only the object itself is checked, and not what it renders");
        return Finding::new(rules::NOT_RENDERED, warning, Some(output));
    }
    Finding::new(rules::RENDER_FAILED, error, Some(output))
}

/// Whether it stands among plain manifests, and nothing but its own fields went into its render.
pub fn is_plain_manifest(output: &Output, results: &Results) -> bool {
    let config = &results.session().config;
    let asks_for_render = config.recursive
        || !matches!(config.choice, Choice::All)
        || !config.tools.is_empty()
        || !config.sources.is_empty();
    let is_manifest = |(object, _): (&Object, bool)| output.is_of(object);
    !asks_for_render
        && output.role().is_some()
        && !output.has_opened_source()
        && results.unapplied_objects().any(is_manifest)
}

pub fn lints(output: &Output) -> impl Iterator<Item = Finding<'_>> {
    output.lints().filter_map(|lint| {
        Some(Finding {
            object: object_of(lint),
            ..of_lint(lint, output)?
        })
    })
}

pub fn of_lint<'r>(lint: &Diagnostic, output: &'r Output) -> Option<Finding<'r>> {
    let diagnostic = Diagnostic::new(&lint.message).with_optional_help(lint.help.clone());
    Some(Finding {
        span: lint.span.clone(),
        ..Finding::new(rule_of(lint.lint()?), diagnostic, Some(output))
    })
}

fn rule_of(lint: Lint) -> Rule {
    match lint {
        Lint::UnsetVariable => rules::UNSET_VARIABLE,
        Lint::UnsubstitutedVariable => rules::UNSUBSTITUTED_VARIABLE,
        Lint::UnreadValue => rules::UNREAD_VALUE,
    }
}

/// A variable is substituted in a text that holds one object.
fn object_of(lint: &Diagnostic) -> Option<Identity> {
    if lint.lint() != Some(Lint::UnsetVariable) {
        return None;
    }
    let root = yaml::parse_first(&lint.span.as_ref()?.source).ok()??;
    Some(manifest::identity(&root))
}
