//! The program that is being written for a template, with the place that each piece comes from.

use std::sync::Arc;

use base::{Origin, Origins, Result, Source, Span};
use starlark::Program;

use super::{Hook, Template};

#[derive(Default)]
pub struct Code {
    text: Vec<u8>,
    origins: Origins,
    hooks: Vec<Hook>,
}

impl Code {
    /// The user's code, which stands at `span`.
    pub fn copy(&mut self, code: &[u8], span: &Span) {
        let origin = if span.bytes() == code {
            Origin::copied
        } else {
            Origin::computed
        };
        self.origins.push(self.text.len(), origin(span.clone()));
        self.text.extend_from_slice(code);
    }

    /// Code of our own, on behalf of `span`.
    pub fn add(&mut self, code: &str, span: &Span) {
        self.origins
            .push(self.text.len(), Origin::computed(span.clone()));
        self.text.extend(code.bytes());
    }

    pub(super) fn hook(&mut self, hook: Hook, span: &Span) {
        self.begin_hook(hook, span);
        self.text.push(b'\n');
    }

    pub(super) fn hook_with_arguments(&mut self, hook: Hook, code: &[u8], span: &Span) {
        // Inside a second pair of brackets, `1, 2` is one value.
        let [opening, closing] = if matches!(hook, Hook::Annotate { .. }) {
            ["(", ")\n"]
        } else {
            ["((", "))\n"]
        };
        self.begin_hook(hook, span);
        self.text.extend(opening.bytes());
        self.copy(code, span);
        self.add(closing, span);
    }

    fn begin_hook(&mut self, hook: Hook, span: &Span) {
        self.add("", span);
        starlark::write_hook(&mut self.text, self.hooks.len());
        self.hooks.push(hook);
    }

    pub fn finish(self) -> Result<Template> {
        let program = Program::parse(&Source::generated(
            "the template's code",
            self.text,
            self.origins,
        ))?;
        Ok(Template {
            program: Arc::new(program),
            hooks: self.hooks,
        })
    }
}
