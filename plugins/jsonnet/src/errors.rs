//! Words the interpreter's errors, which come without text.

use base::{Diagnostic, Span};
use rsjsonnet_lang::lexer::LexError;
use rsjsonnet_lang::parser::{ActualToken, ExpectedToken, ParseError};
use rsjsonnet_lang::program::{
    AnalyzeError, EvalError, EvalErrorKind, EvalErrorValueType, EvalStackTraceItem, LoadError,
};
use rsjsonnet_lang::span::SpanId;
use rsjsonnet_lang::token::STokenKind;

/// Gives nothing for a position in the standard library.
type Locate<'a> = dyn Fn(SpanId) -> Option<Span> + 'a;

pub fn of_loading(error: LoadError, locate: &Locate) -> Diagnostic {
    let (id, message) = match error {
        LoadError::Lex(error) => of_scanning(error),
        LoadError::Analyze(error) => of_names(error),
        LoadError::Parse(ParseError::Expected {
            span,
            expected,
            instead,
        }) => {
            let found = if instead == ActualToken::EndOfFile {
                "the end of the file"
            } else {
                "this"
            };
            let wanted: Vec<_> = expected.into_iter().filter_map(token_name).collect();
            let wanted = if wanted.is_empty() {
                "something else".into()
            } else {
                wanted.join(" or ")
            };
            (span, format!("expected {wanted} in place of {found}"))
        }
    };
    locate(id)
        .into_iter()
        .fold(Diagnostic::new(message), Diagnostic::at)
}

/// `failure` is why an import or a native function failed.
pub fn of_evaluation(error: EvalError, failure: Option<Diagnostic>, locate: &Locate) -> Diagnostic {
    let (id, message) = of_running(error.kind);
    let links = id
        .map(|id| ("imported at", id))
        .into_iter()
        .chain(error.stack_trace.iter().rev().filter_map(place));
    let mut spans: Vec<_> = links
        .filter_map(|(how, id)| Some((how, locate(id)?)))
        .collect();
    spans.dedup_by(|(_, outer), (_, inner)| {
        outer.source.name() == inner.source.name() && outer.range.start == inner.range.start
    });
    let error = failure.unwrap_or_else(|| Diagnostic::new(message));
    spans
        .into_iter()
        .fold(error, |error, (how, span)| error.called_from(how, span))
}

pub fn place(frame: &EvalStackTraceItem) -> Option<(&'static str, SpanId)> {
    use EvalStackTraceItem::*;
    match frame {
        Call { span, .. } => Some(("called from", (*span)?)),
        Import { span } => Some(("imported at", *span)),
        Expr { span } | Variable { span, .. } => Some(("needed at", *span)),
        ArrayItem { span, .. } | ObjectField { span, .. } => Some(("needed at", (*span)?)),
        _ => None,
    }
}

fn of_scanning(error: LexError) -> (SpanId, String) {
    use LexError::*;
    let (span, message) = match error {
        InvalidChar { span, .. } | InvalidUtf8 { span, .. } => {
            (span, "this character cannot stand here")
        }
        UnfinishedMultilineComment { span } => (span, "this comment has no end"),
        UnfinishedString { span } => (span, "this string has no end"),
        LeadingZeroInNumber { span }
        | MissingFracDigits { span }
        | MissingExpDigits { span }
        | MissingDigitAfterUnderscore { span }
        | ExpOverflow { span } => (span, "this is not a valid number"),
        InvalidEscapeInString { span, .. }
        | IncompleteUnicodeEscape { span }
        | InvalidUtf16EscapeSequence { span, .. } => (span, "this is not a valid escape"),
        MissingLineBreakAfterTextBlockStart { span } => (span, "expected a line break after `|||`"),
        MissingWhitespaceTextBlockStart { span } => (span, "a text block must be indented"),
        InvalidTextBlockTermination { span } => {
            (span, "expected the `|||` that ends the text block")
        }
    };
    (span, message.into())
}

/// Only what would close or separate is worth naming: an operator could follow nearly anything.
fn token_name(token: ExpectedToken) -> Option<&'static str> {
    Some(match token {
        ExpectedToken::EndOfFile => "the end of the file",
        ExpectedToken::Expr => "an expression",
        ExpectedToken::Ident => "a name",
        ExpectedToken::Simple(STokenKind::Comma) => "`,`",
        ExpectedToken::Simple(STokenKind::Colon) => "`:`",
        ExpectedToken::Simple(STokenKind::Semicolon) => "`;`",
        ExpectedToken::Simple(STokenKind::Eq) => "`=`",
        ExpectedToken::Simple(STokenKind::Then) => "`then`",
        ExpectedToken::Simple(STokenKind::RightParen) => "`)`",
        ExpectedToken::Simple(STokenKind::RightBracket) => "`]`",
        ExpectedToken::Simple(STokenKind::RightBrace) => "`}`",
        _ => return None,
    })
}

fn of_names(error: AnalyzeError) -> (SpanId, String) {
    use AnalyzeError::*;
    match error {
        UnknownVariable { span, name } => (span, format!("`{name}` is not defined")),
        SelfOutsideObject { self_span: span }
        | SuperOutsideObject { super_span: span }
        | DollarOutsideObject { dollar_span: span } => {
            (span, "this can be used only inside an object".into())
        }
        RepeatedLocalName {
            repeated_span,
            name,
            ..
        }
        | RepeatedFieldName {
            repeated_span,
            name,
            ..
        }
        | RepeatedParamName {
            repeated_span,
            name,
            ..
        } => (repeated_span, format!("`{name}` is defined twice")),
        PositionalArgAfterNamed { arg_span } => {
            (arg_span, "after a named argument, all must be named".into())
        }
        TextBlockAsImportPath { span } | ComputedImportPath { span } => {
            (span, "expected a path in quotes".into())
        }
    }
}

fn of_running(kind: EvalErrorKind) -> (Option<SpanId>, String) {
    use EvalErrorKind::*;
    let expected = |wanted: &str, found| format!("expected {wanted}, found {}", type_name(found));
    match kind {
        ExplicitError { span, message }
        | AssertFailed {
            span,
            message: Some(message),
        } => (Some(span), message),
        AssertFailed {
            span,
            message: None,
        } => (Some(span), "this assertion fails".into()),
        AssertEqualFailed { lhs, rhs } => (None, format!("`{lhs}` is not equal to `{rhs}`")),
        Other { span, message } => (span, message),
        StackOverflow => (
            None,
            format!("calls nest more than {} deep", crate::MAX_FRAMES),
        ),
        InfiniteRecursion => (None, "this value depends on itself".into()),
        ImportFailed { span, path } => (Some(span), format!("cannot import `{path}`")),
        UnknownExtVar { name } => (None, format!("`{name}` is not among the `extVars`")),
        UnknownObjectField { span, field_name } => {
            (Some(span), format!("there is no field `{field_name}`"))
        }
        RepeatedFieldName { span, name } => (Some(span), format!("`{name}` is defined twice")),
        FieldOfNonObject { span } => (Some(span), "only an object has fields".into()),
        SuperWithoutSuperObject { span } => (Some(span), "this object extends no other".into()),
        NumericIndexIsNotValid { span, .. } => {
            (Some(span), "an index must be a whole number from 0".into())
        }
        NumericIndexOutOfRange {
            span,
            index,
            length,
        } => (
            Some(span),
            format!("there is no item {index} among {length}"),
        ),
        InvalidIndexedType { span, got_type } => (
            Some(span),
            expected("an object, an array or a string", got_type),
        ),
        InvalidSlicedType { span, got_type } => {
            (Some(span), expected("an array or a string", got_type))
        }
        SliceIndexOrStepIsNotNumber { span, got_type }
        | StringIndexIsNotNumber { span, got_type }
        | ArrayIndexIsNotNumber { span, got_type } => {
            (Some(span), expected("a number as the index", got_type))
        }
        ObjectIndexIsNotString { span, got_type } | FieldNameIsNotString { span, got_type } => (
            Some(span),
            expected("a string as the field's name", got_type),
        ),
        ForSpecValueIsNotArray { span, got_type } => (Some(span), expected("an array", got_type)),
        CondIsNotBool { span, got_type } => (Some(span), expected("a boolean", got_type)),
        CalleeIsNotFunction { span, got_type } => (span, expected("a function", got_type)),
        PrimitiveEqualsNonPrimitive { got_type } => (None, expected("a scalar", got_type)),
        TooManyCallArgs { span, num_params } => (
            span,
            format!("the function takes only {num_params} arguments"),
        ),
        UnknownCallParam { span, param_name } => (
            span,
            format!("the function has no parameter `{param_name}`"),
        ),
        RepeatedCallParam { span, param_name } => (span, format!("`{param_name}` is given twice")),
        CallParamNotBound { span, param_name } => (
            span,
            format!("the function needs the argument `{param_name}`"),
        ),
        InvalidStdFuncArgType {
            func_name,
            arg_index,
            expected_types,
            got_type,
        } => {
            let wanted = expected_types
                .into_iter()
                .map(type_name)
                .collect::<Vec<_>>()
                .join(" or ");
            (
                None,
                expected(
                    &format!(
                        "{wanted} as argument {} of `std.{func_name}`",
                        arg_index + 1
                    ),
                    got_type,
                ),
            )
        }
        InvalidUnaryOpType { span, rhs_type, .. } => (
            Some(span),
            format!("this operator cannot take {}", type_name(rhs_type)),
        ),
        InvalidBinaryOpTypes {
            span,
            lhs_type,
            rhs_type,
            ..
        } => (
            span,
            format!(
                "this operator cannot take {} and {}",
                type_name(lhs_type),
                type_name(rhs_type)
            ),
        ),
        CompareDifferentTypesInequality { lhs_type, rhs_type } => (
            None,
            format!(
                "cannot compare {} with {}",
                type_name(lhs_type),
                type_name(rhs_type)
            ),
        ),
        CompareNullInequality | CompareBooleanInequality | CompareObjectInequality => (
            None,
            "only numbers, strings and arrays have an order".into(),
        ),
        CompareFunctions => (None, "functions cannot be compared".into()),
        ManifestFunction => (None, "a function cannot be printed".into()),
        NativeCallFailed => (None, "a function of `std` failed".into()),
        NumberNotBitwiseSafe { span } | NumberOverflow { span } => {
            (span, "the number is too large".into())
        }
        NumberNan { span } => (span, "the result is not a number".into()),
        DivByZero { span } => (span, "cannot divide by zero".into()),
        ShiftByNegative { span } => (span, "cannot shift by a negative number".into()),
    }
}

fn type_name(of: EvalErrorValueType) -> &'static str {
    match of {
        EvalErrorValueType::Null => "null",
        EvalErrorValueType::Bool => "a boolean",
        EvalErrorValueType::Number => "a number",
        EvalErrorValueType::String => "a string",
        EvalErrorValueType::Array => "an array",
        EvalErrorValueType::Object => "an object",
        EvalErrorValueType::Function => "a function",
    }
}
