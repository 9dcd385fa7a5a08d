//! Reads the options of a command line that Argo CD or a plugin would run.

use std::str::SplitWhitespace;

use base::Result;

pub struct Words<'a> {
    rest: SplitWhitespace<'a>,
    option: &'a str,
    /// What follows the `=` of the present option.
    attached: Option<&'a str>,
}

impl<'a> Words<'a> {
    pub fn new(line: &'a str) -> Self {
        Self {
            rest: line.split_whitespace(),
            option: "",
            attached: None,
        }
    }

    pub fn next_option(&mut self) -> Option<&'a str> {
        let word = self.rest.next()?;
        let (option, attached) = word.split_once('=').unzip();
        self.option = option.unwrap_or(word);
        self.attached = attached;
        Some(self.option)
    }

    /// The value of the present option.
    pub fn value(&mut self) -> Result<&'a str> {
        let value = self.attached.take().or_else(|| self.rest.next());
        Ok(value.ok_or_else(|| format!("`{}` needs a value", self.option))?)
    }

    /// Whether the present option, which is a switch, is on.
    pub fn is_on(&self) -> bool {
        self.attached != Some("false")
    }
}
