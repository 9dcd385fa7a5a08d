//! The checks that rules are made of. Each returns its field, so they chain.
//!
//! Most pass over a field that is absent or empty, since the server gives it a default. [`Field::required`] and
//! [`Field::not_empty`] say otherwise.

use std::hash::Hash;
use std::ops::RangeInclusive;

use foldhash::HashSet;

use crate::Part;
use crate::fault::Rule;
use crate::field::Field;
use crate::forms::Form;

impl<'a> Field<'a> {
    pub fn required(self) -> Self {
        if !self.is_filled() {
            self.fault(Rule::Required, "must not be empty");
        }
        self
    }

    /// Each of these keys, which have spaces between them.
    pub fn requires(self, keys: &'a str) -> Self {
        for key in keys.split(' ') {
            self.get(key).required();
        }
        self
    }

    /// For a field that may be absent, but whose empty string the server does not take for that.
    pub fn not_empty(self) -> Self {
        self.if_set(Self::required)
    }

    pub fn if_set<T>(self, check: impl FnOnce(Self) -> T) -> Self {
        if self.is_set() {
            check(self);
        }
        self
    }

    pub fn each<T>(self, mut check: impl FnMut(Self) -> T) -> Self {
        for child in self.children() {
            check(child);
        }
        self
    }

    /// One of these words, which have spaces between them.
    pub fn choice(self, choices: &str) -> Self {
        let text = self.text();
        if !text.is_empty() && !choices.split(' ').any(|choice| choice == text) {
            let complaint = format!("must be {}", alternatives(choices.split(' ')));
            let help = base::did_you_mean(text, choices.split(' '));
            self.report(Rule::Choice, &complaint).help(help).send();
        }
        self
    }

    pub fn each_choice(self, choices: &str) -> Self {
        self.each(|item| item.required().choice(choices))
    }

    pub fn form(self, form: &Form) -> Self {
        if !self.text().is_empty() && !(form.fits)(self.text()) {
            let complaint = format!("is not {}", form.name);
            self.report(form.rule, &complaint).help(form.help.to_owned()).send();
        }
        self
    }

    pub fn each_form(self, form: &Form) -> Self {
        self.each(|item| item.required().form(form))
    }

    pub fn key_form(self, form: &Form) -> Self {
        if !(form.fits)(self.key()) {
            let complaint = format!("has a key that is not {}", form.name);
            self.report(form.rule, &complaint).at(Part::Key).help(form.help.to_owned()).send();
        }
        self
    }

    pub fn within(self, range: RangeInclusive<i64>) -> Self {
        if self.int().is_some_and(|number| !range.contains(&number)) {
            let complaint = match (range.start(), range.end()) {
                (0, &i64::MAX) => "must not be negative".into(),
                (least, &i64::MAX) => format!("must be at least {least}"),
                (least, most) if least == most => format!("must be {least}"),
                (least, most) => format!("must be from {least} to {most}"),
            };
            self.fault(Rule::Range, &complaint);
        }
        self
    }

    pub fn at_least(self, least: i64) -> Self {
        self.within(least..=i64::MAX)
    }

    /// For a number whose 0 stands for the default.
    pub fn unless_zero(self, check: impl FnOnce(Self) -> Self) -> Self {
        if self.int() != Some(0) {
            check(self);
        }
        self
    }

    pub fn port(self) -> Self {
        self.within(1..=65535)
    }

    pub fn port_or_name(self) -> Self {
        self.port().form(&crate::forms::PORT_NAME)
    }

    pub fn non_negative_quantity(self) -> Self {
        if self.quantity().is_some_and(|amount| amount < 0) {
            self.fault(Rule::Range, "must not be negative");
        }
        self
    }

    pub fn positive_quantity(self) -> Self {
        if self.quantity().is_some_and(|amount| amount <= 0) {
            self.fault(Rule::Range, "must be more than 0");
        }
        self
    }

    pub fn max_length(self, most: usize) -> Self {
        if self.text().len() > most {
            self.fault(Rule::Range, &format!("is longer than {most} bytes"));
        }
        self
    }

    pub fn max_items(self, most: usize) -> Self {
        if self.len() > most {
            self.fault(Rule::Range, &format!("has more than {}", count(most, "item")));
        }
        self
    }

    /// The reason follows "must not be set": "in a template".
    pub fn forbidden(self, reason: &str) -> Self {
        if self.is_filled() {
            let complaint = format!("must not be set {reason}");
            self.report(Rule::Conflict, &complaint).at(Part::Key).send();
        }
        self
    }

    /// For a field that is allowed only while `other`, or else its default, is one of these words.
    pub fn only_with(self, other: Self, default: &'a str, words: &str) -> Self {
        let is_allowed = || words.split(' ').any(|word| word == other.text_or(default));
        if self.is_filled() && !is_allowed() {
            let complaint = format!("needs `{}` to be {}", other.key(), alternatives(words.split(' ')));
            self.report(Rule::Conflict, &complaint).at(Part::Key).depends_on(&[other]).send();
        }
        self
    }

    pub fn at_most_one_of(self, keys: &str) -> Self {
        let is_listed = |field: &Self| field.is_filled() && keys.split(' ').any(|key| key == field.key());
        let mut present = self.children().filter(is_listed);
        if let (Some(first), Some(second)) = (present.next(), present.next())
            && !first.is_unreadable()
        {
            second.forbidden(&format!("together with `{}`", first.key()));
        }
        self
    }

    pub fn at_least_one_of(self, keys: &'a str) -> Self {
        if !keys.split(' ').any(|key| self.get(key).is_filled()) && !self.holds_unreadable() {
            self.fault(Rule::Required, &format!("needs {}", alternatives(keys.split(' '))));
        }
        self
    }

    pub fn exactly_one_of(self, keys: &'a str) -> Self {
        self.at_least_one_of(keys).at_most_one_of(keys)
    }

    /// No two strings of this list are the same.
    pub fn unique(self) -> Self {
        no_repeats(self.children());
        self
    }

    /// No two items have the same string under this key.
    pub fn unique_by(self, key: &'a str) -> Self {
        no_repeats(self.children().map(|item| item.get(key)));
        self
    }

    /// No two items have the same identity. `what` names its parts.
    pub fn unique_in<K: Hash + Eq>(self, what: &str, identity: impl Fn(Self) -> Option<K>) -> Self {
        if self.len() < 2 {
            return self;
        }
        let mut seen = HashSet::default();
        for item in self.children().filter(|item| !item.holds_unreadable()) {
            if identity(item).is_some_and(|identity| !seen.insert(identity)) {
                item.fault(Rule::Duplicate, &format!("has the same {what} as an earlier item"));
            }
        }
        self
    }

    pub fn contains(self, text: &str) -> bool {
        self.children().any(|item| item.text() == text)
    }
}

pub(crate) fn no_repeats<'a>(fields: impl Iterator<Item = Field<'a>>) {
    let mut seen = HashSet::default();
    for field in fields {
        if !field.text().is_empty() && !seen.insert(field.text()) {
            field.fault(Rule::Duplicate, "is the same as in an earlier item");
        }
    }
}

/// "`a`, `b` or `c`".
pub(crate) fn alternatives(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut words: Vec<_> = words.into_iter().map(|word| format!("`{}`", word.as_ref())).collect();
    let last = words.pop().unwrap_or_default();
    match words.is_empty() {
        true => last,
        false => format!("{} or {last}", words.join(", ")),
    }
}

pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
