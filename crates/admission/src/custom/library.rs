//! The functions that Kubernetes gives to CEL rules, beyond those of the `cel` crate.
//!
//! Durations and times are whole nanoseconds here, a quantity is a float, and a URL is its text. The server has checked
//! each rule's types, so no rule can tell.

use std::cmp::Ordering;
use std::sync::{Arc, LazyLock};

use cel::extractors::This;
use cel::{Context, Env, ExecutionError, RuntimeOptions, Value as Cel, extensions};
use go::url::Url;

use super::values::pattern;
use crate::forms;

const MAX_ITERATIONS: u64 = 1_000_000;
const OWN: &str = "matches find duration timestamp isQuantity quantity isGreaterThan isLessThan compareTo isInteger asInteger \
    asApproximateFloat isURL url getScheme getHost getHostname getPort isSorted sum min max";

type Text = Arc<String>;
type List = Arc<Vec<Cel>>;
type Answer<T> = Result<T, ExecutionError>;

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib();
    env.set_options(RuntimeOptions::default().with_max_iterations(MAX_ITERATIONS));
    for extension in [extensions::strings, extensions::sets, extensions::network] {
        env.add_extension(extension).expect("the extensions have no name in common");
    }
    Arc::new(env)
});

pub(super) fn has_function(name: &str) -> bool {
    let is_operator = !name.starts_with(|first: char| first.is_ascii_alphabetic());
    is_operator || ENV.function(name).is_some() || OWN.split(' ').any(|own| own == name)
}

pub(super) fn with_context(work: impl FnOnce(&Context)) {
    thread_local! {
        static CONTEXT: Context<'static, 'static> = context().expect("our functions have names of their own");
    }
    CONTEXT.with(work);
}

fn context() -> Result<Context<'static, 'static>, cel::DeclarationError> {
    let mut context = Context::with_env(ENV.clone());
    context.add_function("matches", |This(text): This<Text>, source: Text| Ok(known(pattern(&source))?.is_match(text.as_bytes())) as Answer<_>)?;
    context.add_function("find", find)?;
    context.add_function("duration", |text: Text| parsed(go::duration::parse(&text)))?;
    context.add_function("timestamp", |text: Text| known(timestamp(&text)))?;

    context.add_function("isQuantity", |text: Text| forms::quantity::parse(&text).is_some())?;
    context.add_function("quantity", quantity)?;
    context.add_function("isGreaterThan", |This(own): This<f64>, other: f64| own > other)?;
    context.add_function("isLessThan", |This(own): This<f64>, other: f64| own < other)?;
    context.add_function("compareTo", |This(own): This<f64>, other: f64| own.total_cmp(&other) as i64)?;
    context.add_function("isInteger", |This(own): This<f64>| own.fract() == 0.0)?;
    context.add_function("asInteger", |This(own): This<f64>| own as i64)?;
    context.add_function("asApproximateFloat", |This(own): This<f64>| own)?;

    context.add_function("isURL", |text: Text| url(&text).is_ok())?;
    context.add_function("url", |text: Text| url(&text).map(|_| text))?;
    context.add_function("getScheme", |This(text): This<Text>| url_part(&text, |url| url.scheme.as_bytes()))?;
    context.add_function("getHost", |This(text): This<Text>| url_part(&text, |url| &url.host))?;
    context.add_function("getHostname", |This(text): This<Text>| url_part(&text, Url::hostname))?;
    context.add_function("getPort", |This(text): This<Text>| url_part(&text, port))?;

    context.add_function("isSorted", |This(list): This<List>| list.is_sorted())?;
    context.add_function("sum", sum)?;
    context.add_function("min", |This(list): This<List>| extreme(&list, Ordering::Less))?;
    context.add_function("max", |This(list): This<List>| extreme(&list, Ordering::Greater))?;
    Ok(context)
}

/// Whether the error comes from the object, and not from a gap in our functions.
pub(super) fn is_servers_too(error: &ExecutionError) -> bool {
    match error {
        ExecutionError::FunctionError { function, .. } => ["ip", "cidr", "parse"].contains(&function.as_str()),
        ExecutionError::IndexOutOfBounds(_) | ExecutionError::DivisionByZero(_) => true,
        _ => false,
    }
}

fn parsed<T>(answer: Option<T>) -> Answer<T> {
    answer.ok_or_else(|| ExecutionError::function_error("parse", "malformed text"))
}

/// The error leaves the rule undecided.
fn known<T>(answer: Option<T>) -> Answer<T> {
    answer.ok_or(ExecutionError::MissingArgumentOrTarget)
}

pub(super) fn timestamp(text: &str) -> Option<i64> {
    forms::parse_time(text)?.try_into().ok()
}

/// Less than a thousandth is lost in parsing, so such a quantity has no answer.
fn quantity(text: Text) -> Answer<f64> {
    let thousandths = parsed(forms::quantity::parse(&text))?;
    known((!text.ends_with(['n', 'u'])).then_some(thousandths as f64 / 1000.0))
}

fn find(This(text): This<Text>, source: Text) -> Answer<Text> {
    let found = known(pattern(&source))?.find_all(text.as_bytes()).next().unwrap_or_default();
    Ok(Arc::new(known(text.get(found))?.into()))
}

fn url(text: &str) -> Answer<Url> {
    parsed(Url::parse(text).ok().filter(|url| !url.scheme.is_empty() || text.starts_with('/')))
}

fn url_part(text: &str, part: fn(&Url) -> &[u8]) -> Answer<Text> {
    Ok(Arc::new(String::from_utf8_lossy(part(&url(text)?)).into()))
}

fn port(url: &Url) -> &[u8] {
    let colon = url.host.iter().rposition(|byte| *byte == b':').filter(|_| !url.host.ends_with(b"]"));
    colon.map_or(&[], |at| &url.host[at + 1..])
}

fn sum(This(list): This<List>) -> Answer<Cel> {
    let mut items = list.iter().cloned();
    let first = items.next().unwrap_or(Cel::Int(0));
    items.try_fold(first, |sum, item| sum + item)
}

fn extreme(list: &[Cel], wanted: Ordering) -> Answer<Cel> {
    let best = list.iter().reduce(|best, item| if item.partial_cmp(best) == Some(wanted) { item } else { best });
    known(best.cloned())
}
