//! Go's regular expressions on the `regex` crate, which picks the same matches but spells some things otherwise.
//!
//! In Go `\d`, `\s`, `\w` and `\b` are ASCII, a `{` that starts no count is literal, `\Q…\E` quotes,
//! and `[`, `&&`, `--` and `~~` mean nothing inside a class.

use std::fmt::Write;
use std::ops::Range;

use regex::bytes::{Captures, Regex, RegexBuilder};

#[derive(Debug)]
pub struct Regexp {
    regex: Regex,
    /// Each group's name. They are kept here because Go allows names that the crate does not.
    names: Vec<Option<String>>,
}

impl Regexp {
    pub fn new(pattern: &str) -> Result<Self, String> {
        let mut translator = Translator { rest: pattern, out: String::new(), names: vec![None] };
        let built = translator.pattern().and_then(|()| {
            let built = RegexBuilder::new(&translator.out).size_limit(1 << 27).build();
            built.map_err(|error| error.to_string().lines().last().unwrap_or("").replace("error: ", ""))
        });
        match built {
            Ok(regex) => Ok(Self { regex, names: translator.names }),
            Err(cause) => Err(format!("invalid regular expression `{pattern}`: {cause}")),
        }
    }

    pub fn is_match(&self, text: &[u8]) -> bool {
        self.regex.is_match(text)
    }

    pub fn find_all<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
        self.regex.find_iter(text).map(|found| found.range()).filter(|range| is_whole(text, range))
    }

    /// Each match, with `replacement` expanded for it.
    pub fn expansions<'a>(
        &'a self,
        text: &'a [u8],
        replacement: &'a [u8],
    ) -> impl Iterator<Item = (Range<usize>, Vec<u8>)> + 'a {
        let all = self.regex.captures_iter(text).filter(|groups| is_whole(text, &groups.get_match().range()));
        all.map(|groups| (groups.get_match().range(), self.expand(&groups, replacement)))
    }

    /// `$1`, `${1}`, `$name` and `$$`. A name is as long as it can be, so `$1x` is the group `1x`.
    fn expand(&self, groups: &Captures, mut rest: &[u8]) -> Vec<u8> {
        let mut out = Vec::new();
        while let Some(at) = rest.iter().position(|&byte| byte == b'$') {
            out.extend_from_slice(&rest[..at]);
            rest = &rest[at + 1..];
            let brace = usize::from(rest.starts_with(b"{"));
            let after = crate::unicode::trim_start_by(&rest[brace..], |c| c == '_' || c.is_alphanumeric());
            let name = String::from_utf8_lossy(&rest[brace..rest.len() - after.len()]);
            if name.is_empty() || brace == 1 && !after.starts_with(b"}") {
                out.push(b'$');
                rest = rest.strip_prefix(b"$").unwrap_or(rest);
                continue;
            }
            let group = match name.parse::<usize>() {
                Ok(number) if number.to_string() == name => groups.get(number),
                _ => (0..groups.len()).filter(|&i| self.names[i].as_deref() == Some(&name)).find_map(|i| groups.get(i)),
            };
            out.extend_from_slice(group.map_or(b"", |group| group.as_bytes()));
            rest = &after[brace..];
        }
        out.extend_from_slice(rest);
        out
    }
}

/// Go never finds an empty match inside a character.
fn is_whole(text: &[u8], found: &Range<usize>) -> bool {
    !found.is_empty() || text.get(found.start).is_none_or(|byte| byte & 0xc0 != 0x80)
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
    names: Vec<Option<String>>,
}

enum Escape {
    Char(char),
    Class(String),
}

impl Translator<'_> {
    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: &str) -> Option<String> {
        let (inner, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(inner.to_owned())
    }

    fn literal(&mut self, c: char) {
        if c.is_ascii_alphanumeric() {
            self.out.push(c);
        } else {
            let _infallible = write!(self.out, "\\x{{{:x}}}", u32::from(c));
        }
    }

    fn pattern(&mut self) -> Result<(), String> {
        let mut after_repeat = false;
        while !self.rest.is_empty() {
            if let Some(length) = self.repeat_length()? {
                if std::mem::replace(&mut after_repeat, true) {
                    return Err("one repetition cannot follow another".into());
                }
                self.out.push_str(&self.rest[..length]);
                self.rest = &self.rest[length..];
                continue;
            }
            after_repeat = false;
            match self.next().unwrap_or_default() {
                '\\' => self.outer_escape()?,
                '[' => self.class()?,
                '(' => self.group()?,
                operator @ (')' | '|' | '^' | '$' | '.') => self.out.push(operator),
                other => self.literal(other),
            }
        }
        Ok(())
    }

    /// The length of the `*`, `+`, `?` or `{n,m}` that comes next, with its `?`.
    fn repeat_length(&self) -> Result<Option<usize>, String> {
        let length = if self.rest.starts_with(['*', '+', '?']) {
            1
        } else if let Some((counts, _)) = self.rest.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
            let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
            let count = |text: &str| text.parse::<u32>().ok().filter(|count| count.to_string() == text);
            match (count(least), if most.is_empty() { count(least) } else { count(most) }) {
                (Some(least), Some(most)) if least <= most && most <= 1000 => counts.len() + 2,
                (Some(_), Some(_)) => return Err(format!("invalid repeat count {{{counts}}}")),
                _ => return Ok(None),
            }
        } else {
            return Ok(None);
        };
        Ok(Some(length + usize::from(self.rest[length..].starts_with('?'))))
    }

    fn group(&mut self) -> Result<(), String> {
        self.out.push('(');
        if ["?=", "?!", "?<=", "?<!"].iter().any(|look| self.rest.starts_with(look)) {
            return Err("Go has no look-ahead or look-behind".into());
        }
        if self.eat("?P<") || self.eat("?<") {
            let is_word =
                |name: &String| !name.is_empty() && name.chars().all(|c| c == '_' || c.is_ascii_alphanumeric());
            let name = self.until(">").filter(is_word).ok_or("invalid group name")?;
            self.names.push(Some(name));
        } else if self.rest.starts_with('?') {
            let flags = self.rest[1..].find(|c| !"imsU-".contains(c)).map(|length| length + 1);
            let end = flags.filter(|&end| self.rest[end..].starts_with([':', ')'])).ok_or("unknown group flag")?;
            self.out.push_str(&self.rest[..=end]);
            self.rest = &self.rest[end + 1..];
        } else {
            self.names.push(None);
        }
        Ok(())
    }

    fn outer_escape(&mut self) -> Result<(), String> {
        let anchors = [("A", r"\A"), ("z", r"\z"), ("b", r"(?-u:\b)"), ("B", r"(?-u:\B)")];
        if let Some((_, anchor)) = anchors.iter().find(|(name, _)| self.eat(name)) {
            self.out.push_str(anchor);
        } else if self.eat("Q") {
            let quoted = self.until(r"\E").unwrap_or_else(|| std::mem::take(&mut self.rest).to_owned());
            quoted.chars().for_each(|c| self.literal(c));
        } else {
            match self.escape()? {
                Escape::Char(c) => self.literal(c),
                Escape::Class(class) => self.out.push_str(&class),
            }
        }
        Ok(())
    }

    fn escape(&mut self) -> Result<Escape, String> {
        let name = self.next().ok_or("it ends with a backslash")?;
        let invalid = || format!("invalid escape `\\{name}`");
        let perl = |members| Escape::Class(format!("[{}{members}]", if name.is_uppercase() { "^" } else { "" }));
        let octal_digits = self.rest.bytes().take(2).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
        let numbered = |digits: &str, radix| u32::from_str_radix(digits, radix).ok().and_then(char::from_u32);
        Ok(match name {
            'd' | 'D' => perl("0-9"),
            's' | 'S' => perl(r"\t\n\f\r "),
            'w' | 'W' => perl("0-9A-Za-z_"),
            'p' | 'P' => {
                let class = if self.eat("{") { self.until("}") } else { self.next().map(String::from) };
                let class = class.ok_or_else(invalid)?;
                let negated = (name == 'P') != class.starts_with('^');
                Escape::Class(format!("\\{}{{{}}}", if negated { 'P' } else { 'p' }, class.trim_start_matches('^')))
            }
            'x' => {
                let digits = if self.eat("{") { self.until("}") } else { (0..2).map(|_| self.next()).collect() };
                Escape::Char(digits.and_then(|digits| numbered(&digits, 16)).ok_or_else(invalid)?)
            }
            '0'..='7' if name == '0' || octal_digits > 0 => {
                let digits: String =
                    std::iter::once(name).chain((0..octal_digits).filter_map(|_| self.next())).collect();
                Escape::Char(numbered(&digits, 8).ok_or_else(invalid)?)
            }
            _ if name.is_ascii() && !name.is_ascii_alphanumeric() => Escape::Char(name),
            _ => Escape::Char(char::from(b"\x07\x0c\n\r\t\x0b"["afnrtv".find(name).ok_or_else(invalid)?])),
        })
    }

    fn class(&mut self) -> Result<(), String> {
        let opening = if self.eat("^") { "[^" } else { "[" };
        self.out.push_str(opening);
        let mut first = true;
        while std::mem::take(&mut first) || !self.eat("]") {
            if self.rest.starts_with("[:") && self.rest[2..].contains(":]") {
                let name = self.until(":]").unwrap_or_default();
                let known = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
                if !known.split(' ').any(|known| known == name[2..].trim_start_matches('^')) {
                    return Err(format!("unknown class `{name}:]`"));
                }
                self.out.push_str(&format!("{name}:]"));
                continue;
            }
            match self.class_member()? {
                Escape::Class(class) => self.out.push_str(&class),
                Escape::Char(low) => {
                    self.literal(low);
                    if !self.rest.starts_with("-]") && self.eat("-") {
                        let Escape::Char(high) = self.class_member()? else { return Err("invalid range".into()) };
                        self.out.push('-');
                        self.literal(high);
                    }
                }
            }
        }
        self.out.push(']');
        Ok(())
    }

    fn class_member(&mut self) -> Result<Escape, String> {
        match self.next().ok_or("a `[` is not closed")? {
            '\\' => self.escape(),
            other => Ok(Escape::Char(other)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(pattern: &str, text: &str) -> Vec<String> {
        Regexp::new(pattern).unwrap().find_all(text.as_bytes()).map(|range| text[range].to_owned()).collect()
    }

    #[test]
    fn go_spellings() {
        assert_eq!(find(r"\w+", "né1"), ["n", "1"]);
        assert_eq!(find(r"{{.*?}}", "a{{b}}"), ["{{b}}"]);
        assert_eq!(find(r"[\w-.&&[]+", "a-.&[ "), ["a-.&["]);
        assert_eq!(find(r"\<a\>", "<a>"), ["<a>"]);
        assert_eq!(find("", "é").len(), 2);
    }

    #[test]
    fn what_go_refuses() {
        for pattern in ["a**", "(?=a)", r"\1", "(?x)a", "a{1001}", r"\Z", "[z-a]", "[[:nope:]]", "("] {
            assert!(Regexp::new(pattern).is_err(), "{pattern}");
        }
    }

    #[test]
    fn a_group_name_is_as_long_as_it_can_be() {
        let regexp = Regexp::new("(?P<n>a)(b)").unwrap();
        let (_, expanded) = regexp.expansions(b"ab", b"$2x|${2}x|$n|$$|$").next().unwrap();
        assert_eq!(expanded, b"|bx|a|$|$");
    }
}
