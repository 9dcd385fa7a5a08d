//! `text/template` and `html`.

use std::sync::LazyLock;

use base::{Secrecy, Source};
use go::time::Time;
use gotemplate::{
    ByteSlice, Host, Library, List, ListType, Machine, Template, TemplateSet, Text, Value,
};

use super::call::{Builtin, Call, Outcome, function};
use crate::data::Data;
use crate::value::Atom;

pub static TEMPLATE: &[Builtin] = &[
    function("Execute", 2, |c| execute(c, c.text(0)?, &c.data(1)?)),
    function("HTMLEscape", 1, |c| {
        execute(c, "{{html .}}", &Data::Atom(Atom::String(c.text(0)?)))
    }),
    function("JSEscape", 1, |c| {
        execute(c, "{{js .}}", &Data::Atom(Atom::String(c.text(0)?)))
    }),
];

pub static HTML: &[Builtin] = &[function("Escape", 1, |c| {
    execute(c, "{{html .}}", &Data::Atom(Atom::String(c.text(0)?)))
})];

/// Go's own functions ask for neither the time nor a random number.
struct Sealed;

impl Host for Sealed {
    fn now(&self) -> Time {
        Time::zero()
    }

    fn seed_for(&self, _: &Text) -> [u8; 32] {
        [0; 32]
    }
}

fn execute<'a>(c: &Call<'a, '_>, text: &str, dot: &Data) -> Outcome<'a> {
    static FUNCTIONS: LazyLock<Library> = LazyLock::new(Library::standard);
    let (source, templates) = (
        Source::new("the template", text.to_owned(), Secrecy::Secret),
        TemplateSet::default(),
    );
    let machine = Machine::new(&templates, &Sealed, c.ev.budget, false);
    let output = Template::parse(&source, &FUNCTIONS)
        .and_then(|template| machine.run_nested(&template, convert(dot)));
    c.give(String::from_utf8_lossy(&output.map_err(|error| c.fail(&error.message))?).into_owned())
}

fn convert(data: &Data) -> Value {
    match data {
        Data::Atom(Atom::Null) => Value::Nil,
        Data::Atom(Atom::Bool(truth)) => Value::Bool(*truth),
        Data::Atom(Atom::Int(whole)) => Value::int64(*whole),
        Data::Atom(Atom::Float(text)) if let Ok(float) = text.parse() => Value::Float(float),
        Data::Atom(Atom::Bytes(bytes)) => Value::object(ByteSlice(bytes.to_vec().into())),
        Data::Atom(atom) => Value::Str(atom.to_string().into()),
        Data::List(items) => Value::List(List::new(
            ListType::Any,
            items.iter().map(convert).collect(),
        )),
        Data::Struct(fields) => Value::Map(
            fields
                .iter()
                .map(|(name, value)| (*name, convert(value)))
                .collect(),
        ),
    }
}
