//! The rules that are not an API server's, and the silencing of any rule.

use std::str::FromStr;

use manifest::Objects;

use crate::finding::Finding;

#[derive(Clone, Copy)]
pub struct Rule {
    /// Users silence rules by these names, so they never change.
    pub name: &'static str,
    pub is_error: bool,
}

macro_rules! rules {
    ($($constant:ident $name:literal $is_error:literal $summary:literal,)*) => {
        $(pub const $constant: Rule = Rule { name: $name, is_error: $is_error };)*

        const OWN: &[(&str, &str)] = &[$(($name, $summary),)*];
    };
}

rules! {
    RENDER_FAILED "render-failed" true "An input that cannot be read or rendered",
    NO_KIND "no-kind" true "A document without `apiVersion` or `kind`",
    TWO_OWNERS "two-owners" true "An object that two owners apply to one cluster",
    NOT_RENDERED "not-rendered" false "An object that was checked by itself, since its sources are not at hand",
    UNKNOWN_DEPENDENCY "unknown-dependency" false "A `dependsOn` that names nothing in the tree",
    UNKNOWN_NAMESPACE "unknown-namespace" false "A namespace that nothing in the tree makes",
    UNSET_VARIABLE "unset-variable" false "A variable that is not set, and becomes empty",
    UNSUBSTITUTED_VARIABLE "unsubstituted-variable" false "A variable where nothing substitutes any",
    UNAPPLIED_FILE "unapplied-file" false "A manifest beside a kustomization that nothing applies",
    UNREAD_VALUE "unread-value" false "A value that no template reads",
}

/// Each rule's name, with a line on what it finds.
pub fn all() -> impl Iterator<Item = (&'static str, &'static str)> {
    admission::RULES.iter().chain(OWN).copied()
}

/// `RULE`, or `RULE:KIND[/[NAMESPACE/]NAME]` for the objects of that pattern and for what they print.
#[derive(Clone)]
pub struct Ignore {
    rule: &'static str,
    objects: Option<Objects>,
}

impl Ignore {
    pub(crate) fn hides(&self, finding: &Finding) -> bool {
        let mut ids = finding.object.iter().chain(finding.owner());
        self.rule == finding.rule
            && self
                .objects
                .as_ref()
                .is_none_or(|objects| ids.any(|id| objects.hold(id)))
    }
}

impl FromStr for Ignore {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, objects) = text.split_once(':').unzip();
        let name = name.unwrap_or(text);
        let names = || all().map(|(name, _)| name);
        let rule = names().find(|known| *known == name).ok_or_else(|| {
            let list = || format!("the rules are: {}", names().collect::<Vec<_>>().join(", "));
            let help = base::did_you_mean(name, names()).unwrap_or_else(list);
            format!("there is no rule `{name}`; {help}")
        })?;
        let read = |text| Objects::read(text).ok_or("expected KIND or KIND/NAME after the `:`");
        Ok(Self {
            rule,
            objects: objects.map(read).transpose()?,
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_has_a_row_for_each_rule() {
        let manual = include_str!("../../../docs/reference/check.md");
        for (name, _) in super::OWN {
            assert!(manual.contains(&format!("\n| `{name}` | ")), "{name}");
        }
    }
}
