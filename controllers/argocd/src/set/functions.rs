//! The functions of a set with `goTemplate`: Sprig's, and Argo CD's own.

use std::sync::LazyLock;

use base::{Diagnostic, Origins, Result, Source, bail};
use gotemplate::{Call, Library, Map, Rest, Text, Value};

const MAX_NAME: usize = 253;
const DEFAULT_SLUG: usize = 50;

pub fn library() -> &'static Library {
    static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
        let mut library = Library::standard();
        gotemplate::sprig::register(&mut library);
        library.add("normalize", |name: Text| normalize(&name.lossy()));
        library.add("slugify", slugify);
        library.add("toYaml", |call: &Call, value: Value| {
            sets::to_yaml(call, value).map(|text| text.slice(0..text.len().saturating_sub(1)))
        });
        library.add("fromYaml", |text: Text| match from_yaml(&text)? {
            Value::Nil => Ok(Map::default()),
            Value::Map(map) => Ok(map),
            other => bail!(
                "`fromYaml` needs the text of a map, but this is {}",
                other.describe()
            ),
        });
        library.add("fromYamlArray", |text: Text| match from_yaml(&text)? {
            Value::Nil => Ok(Value::from(Vec::<Value>::new())),
            list @ Value::List(_) => Ok(list),
            other => bail!(
                "`fromYamlArray` needs the text of a list, but this is {}",
                other.describe()
            ),
        });
        library
    });
    &LIBRARY
}

/// Makes a DNS name of any text.
pub fn normalize(text: &str) -> String {
    let allowed = |c: char| {
        let lower = c.to_lowercase().next();
        lower
            .filter(|lower| matches!(lower, 'a'..='z' | '0'..='9' | '.'))
            .unwrap_or('-')
    };
    let name: String = text.chars().map(allowed).take(MAX_NAME).collect();
    name.trim_matches(['-', '.']).into()
}

fn slugify(Rest(arguments): Rest<Value>) -> Result<String> {
    let (limit, keeps_words, text) = match &arguments[..] {
        [Value::Str(text)] => (DEFAULT_SLUG, true, text),
        [Value::Int(limit, _), Value::Str(text)] => ((*limit).max(0) as usize, true, text),
        [
            Value::Int(limit, _),
            Value::Bool(keeps_words),
            Value::Str(text),
        ] => ((*limit).max(0) as usize, *keeps_words, text),
        _ => bail!("`slugify` takes a string, after an optional length and an optional boolean"),
    };
    Ok(sets::slug(&normalize(&text.lossy()), limit, keeps_words))
}

/// The error has no position of its own, so that it gets the call's.
fn from_yaml(text: &Text) -> Result<Value> {
    let read = || match yaml::parse_first(&Source::generated("", text.to_vec(), Origins::NONE))? {
        Some(root) => gotemplate::yaml::from_yaml(&root, false),
        None => Ok(Value::Nil),
    };
    read().map_err(|error: Diagnostic| Diagnostic::new(&error.message))
}
