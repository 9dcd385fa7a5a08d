//! Argo CD's usual glob, in which `*` matches `/` too.

use go::glob::{Dialect, Glob};

/// `None` if the pattern is malformed, in which case it matches nothing.
pub fn compile(pattern: &str) -> Option<Glob> {
    let mut doubled = String::new();
    let mut rest = pattern.chars().peekable();
    while let Some(next) = rest.next() {
        doubled.push(next);
        match next {
            '\\' => doubled.extend(rest.next()),
            '*' => {
                while rest.next_if_eq(&'*').is_some() {}
                doubled.push('*');
            }
            _ => {}
        }
    }
    Glob::new(&doubled, Dialect::Gobwas)
}

pub fn matches(pattern: &str, text: &str) -> bool {
    pattern == text || compile(pattern).is_some_and(|glob| glob.matches(text))
}
