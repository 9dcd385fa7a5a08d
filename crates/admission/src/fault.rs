//! What is wrong with an object, and the names of the rules.

use base::Span;
use manifest::Path;

#[derive(Clone, Debug)]
pub struct Fault {
    /// One of the names in [`RULES`].
    pub rule: &'static str,
    /// Whether the server would refuse the object. Otherwise this is a warning.
    pub is_error: bool,
    /// By keys and indexes, to a field that the object has. For a missing field it leads to the map that lacks it.
    pub path: Path,
    pub part: Part,
    /// Of that part, in the text that the object was parsed from.
    pub span: Span,
    /// Names the field, and so can stand alone.
    pub message: String,
    pub help: Option<String>,
}

/// The part of a field that is at fault. An item of a list and the object itself have only a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Key,
    Value,
}

macro_rules! rules {
    ($($variant:ident $name:literal $summary:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Rule { $($variant,)* }

        /// Each rule's name, with a line on what it finds. Users silence rules by these names, so they never change.
        pub const RULES: &[(&str, &str)] = &[$(($name, $summary),)*];
    };
}

rules! {
    UnservedApi "unserved-api" "A kind or version that the cluster does not serve",
    DeprecatedApi "deprecated-api" "A version that a later release removes",
    UnknownField "unknown-field" "A field that the kind does not have",
    RepeatedField "repeated-field" "A key that stands twice in one map",
    Type "wrong-type" "A value of the wrong type, such as a number where a string belongs",
    Required "missing-field" "A required field that is absent or empty",
    Name "invalid-name" "A name with the wrong characters or length",
    Label "invalid-label" "A label or an annotation with a malformed key or value",
    Choice "invalid-choice" "A value that is not among those allowed",
    Format "invalid-format" "A malformed quantity, address, path, schedule or other text",
    Range "out-of-range" "A number, a length or a count that is too small or too large",
    Duplicate "duplicate-item" "Two items of a list with the same name or key",
    Conflict "conflicting-fields" "Fields that cannot be set together, or whose values disagree",
    Selector "selector-mismatch" "A selector that is empty, or does not match its own template",
    Reference "unknown-reference" "A mount or a claim that names nothing in its pod",
    Cel "cel-rule" "A CEL rule of the kind's definition that does not hold",
    Definition "invalid-definition" "A CustomResourceDefinition whose schema the server would refuse",
}

impl Rule {
    pub(crate) fn name(self) -> &'static str {
        RULES[self as usize].0
    }
}
