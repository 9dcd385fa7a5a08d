//! The `@ytt:` modules that do not depend on the file that loads them.

pub mod assert;
mod encoders;
mod math;
mod network;
mod structs;
mod text;

use base::Result;
use starlark::{Args, Exports, Thread, Value};

use crate::data::Record;
pub use text::version;

pub struct Module {
    name: &'static str,
    members: Vec<(&'static str, Value)>,
}

type Make = fn() -> Module;

pub const STANDARD: [(&str, Make); 14] = [
    ("assert", assert::module),
    ("base64", encoders::base64),
    ("ip", network::ip),
    ("json", encoders::json),
    ("math", math::module),
    ("md5", text::md5),
    ("module", structs::module),
    ("overlay", crate::overlay::matchers::module),
    ("regexp", text::regexp),
    ("sha256", text::sha256),
    ("struct", structs::structure),
    ("toml", encoders::toml),
    ("url", network::url),
    ("yaml", encoders::yaml),
];

impl Module {
    pub fn new(name: &'static str) -> Self {
        Self {
            name,
            members: Vec::new(),
        }
    }

    pub fn with(
        self,
        name: &'static str,
        run: impl Fn(&Thread, Args) -> Result<Value> + 'static,
    ) -> Self {
        let function = Value::builtin(
            format!("{}.{name}", self.name.trim_start_matches("@ytt:")),
            run,
        );
        self.with_value(name, function)
    }

    /// A function that has no named parameter. As in ytt, it ignores the named arguments that it is given.
    pub fn with_positional(
        self,
        name: &'static str,
        run: impl Fn(&Thread, Args) -> Result<Value> + 'static,
    ) -> Self {
        self.with(name, move |thread, args| {
            run(thread, Args::of(args.positional))
        })
    }

    /// A function of one argument.
    pub fn with_unary<T: Into<Value>>(
        self,
        name: &'static str,
        run: impl Fn(&Value) -> Result<T> + 'static,
    ) -> Self {
        self.with_positional(name, move |_, args| {
            run(&args.exactly::<1>()?[0]).map(Into::into)
        })
    }

    /// A function that takes no argument, and always gives this.
    pub fn with_getter(self, name: &'static str, value: impl Into<Value>) -> Self {
        let value = value.into();
        self.with_positional(name, move |_, args| {
            args.exactly::<0>().map(|_| value.clone())
        })
    }

    pub fn with_value(mut self, name: &'static str, value: Value) -> Self {
        self.members.push((name, value));
        self
    }

    /// As a value whose type is the name, and whose methods are the members.
    pub fn into_object(self) -> Value {
        Record::of(self.name, self.members)
    }

    pub fn into_exports(self) -> Exports {
        Exports::from([(
            self.name.to_owned(),
            Record::module(self.name, self.members),
        )])
    }
}
