//! Notices a `--set` that was meant for a later stage than the one that gets it.

use base::Diagnostic;
use serde_json::Value as Json;
use stage::{Assignment, Context, FileSet, Key, Stage, Values};

/// Warns of each assignment that the stage of `cx` has a default for, and the `receiver` has not.
pub fn warn(
    given: &[Values],
    receiver: &dyn Stage,
    stage: &dyn Stage,
    files: &FileSet,
    cx: &Context,
) {
    let mut suspects: Vec<_> = assignments(given).collect();
    suspects.retain(|set| assignments(&cx.values).all(|own| own.path != set.path));
    for (stage, must_have) in [(stage, true), (receiver, false)] {
        if suspects.is_empty() {
            return;
        }
        let Some(defaults) = stage.default_values(files, cx) else {
            return;
        };
        suspects.retain(|set| has(&defaults, &set.path) == must_have);
    }
    for set in suspects {
        let warning = Diagnostic::new(
            "this value goes to an earlier stage, which has no default for it, and this stage has one",
        );
        cx.warn(
            warning
                .at(set.span.clone())
                .with_help("`--data-value` and `--data-value-yaml` give a value to this stage"),
        );
    }
}

fn assignments(values: &[Values]) -> impl Iterator<Item = &Assignment> {
    values.iter().filter_map(|values| match values {
        Values::Assignment(set) => Some(set),
        _ => None,
    })
}

/// A default that is empty, or no map, stands for all that may be set below it.
fn has(defaults: &Json, path: &[Key]) -> bool {
    let [Key::Name(name), rest @ ..] = path else {
        return true;
    };
    defaults
        .get(name)
        .is_some_and(|inner| inner.as_object().is_none_or(|map| map.is_empty()) || has(inner, rest))
}
