//! Helm's own template functions, laid over Sprig's.

mod from_text;
mod lookup;
mod to_toml;
mod to_yaml;

use std::any::Any;
use std::sync::LazyLock;

use base::{Diagnostic, Result, Source, bail};
use gotemplate::{Call, Library, Template, Text, Value};

pub use to_yaml::{to_yaml, yaml_document};

use crate::engine::{HelmHost, without_no_value};

/// How often Helm lets one template be inside itself.
const MAX_SELF_INCLUDES: usize = 1000;

pub fn library() -> &'static Library {
    static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
        let mut library = Library::standard();
        gotemplate::sprig::register(&mut library);
        library.add("include", include);
        library.add("tpl", tpl);
        library.add("required", required);
        library.add("lookup", lookup::lookup);
        // Helm resolves no names unless it is told to.
        library.add("getHostByName", |_: Text| "");
        from_text::register(&mut library);
        to_toml::register(&mut library);
        to_yaml::register(&mut library);
        library
    });
    &LIBRARY
}

fn host<'a>(call: &Call<'a>) -> &'a HelmHost {
    (call.machine.host as &dyn Any)
        .downcast_ref()
        .expect("only the engine runs this library")
}

fn needs_helm_4(call: &Call) -> Result<()> {
    if host(call).dialect.has_new_encoders {
        Ok(())
    } else {
        bail!("Helm 3 does not have this function")
    }
}

fn include(call: &Call, name: Text, dot: Value) -> Result<Text> {
    let under_way = &host(call).includes;
    let repeats = || {
        under_way
            .borrow()
            .iter()
            .filter(|outer| **outer == name)
            .count()
    };
    if under_way.borrow().len() > MAX_SELF_INCLUDES && repeats() > MAX_SELF_INCLUDES {
        bail!("the template `{name}` includes itself more than {MAX_SELF_INCLUDES} deep");
    }
    under_way.borrow_mut().push(name.clone());
    let text = call.machine.run(&name, dot);
    under_way.borrow_mut().pop();
    text.map(|text| passed_on(call, text))
        .map_err(|error| error.called_from(format!("in `{name}`, included at"), call.span()))
}

fn tpl(call: &Call, text: Text, dot: Value) -> Result<Text> {
    if memchr::memmem::find(&text, b"{{").is_none() {
        return without_no_value(&text);
    }
    let source = Source::generated(
        "the text given to `tpl`",
        text.to_vec(),
        text.origins().clone().into_template(),
    );
    let result = Template::parse(&source, library())
        .and_then(|template| call.machine.run_nested(&template, dot));
    let text = result.map_err(|error| error.called_from("run by `tpl` at", call.span()))?;
    Ok(passed_on(call, without_no_value(&text)?))
}

fn passed_on(call: &Call, text: Text) -> Text {
    if call.machine.recording {
        text.with_origins(text.origins().clone().passed_through(&call.span()))
    } else {
        text
    }
}

/// False, zero and an empty list all pass.
fn required(message: Text, value: Value) -> Result<Value> {
    if matches!(value, Value::Nil) || value.as_text().is_some_and(|text| text.is_empty()) {
        let message = message.lossy();
        return Err(Diagnostic::new(
            Some(message.trim())
                .filter(|message| !message.is_empty())
                .unwrap_or("a required value is not set"),
        ));
    }
    Ok(value)
}
