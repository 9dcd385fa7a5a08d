//! Rewrites a Go pattern in the `regex` crate's syntax.
//!
//! In Go `\d`, `\s`, `\w` and `\b` are ASCII, a `{` that starts no count is literal, `\Q…\E` quotes,
//! and `[`, `&&`, `--` and `~~` mean nothing inside a class.

pub struct Translation {
    pub pattern: String,
    /// Each group's name. They are taken out of the pattern, as Go allows names that the crate does not.
    pub(super) names: Vec<Option<String>>,
}

impl Translation {
    pub fn of(pattern: &str) -> Result<Self, String> {
        let mut translator = Translator {
            rest: pattern,
            out: String::new(),
            names: vec![None],
        };
        translator
            .pattern()
            .map_err(|cause| invalid(pattern, &cause))?;
        Ok(Self {
            pattern: translator.out,
            names: translator.names,
        })
    }
}

pub(super) fn invalid(pattern: &str, cause: &str) -> String {
    format!("invalid regular expression `{pattern}`: {cause}")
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
        self.rest
            .strip_prefix(prefix)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn until(&mut self, end: &str) -> Option<String> {
        let (inner, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(inner.to_owned())
    }

    fn literal(&mut self, c: char) {
        if r"\.+*?()|[]{}^$&-~".contains(c) {
            self.out.push('\\');
        }
        self.out.push(c);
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
        } else if let Some((counts, _)) = self
            .rest
            .strip_prefix('{')
            .and_then(|rest| rest.split_once('}'))
        {
            let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
            let count = |text: &str| {
                text.parse::<u32>()
                    .ok()
                    .filter(|count| count.to_string() == text)
            };
            match (
                count(least),
                if most.is_empty() {
                    count(least)
                } else {
                    count(most)
                },
            ) {
                (Some(least), Some(most)) if least <= most && most <= 1000 => counts.len() + 2,
                (Some(_), Some(_)) => return Err(format!("invalid repeat count {{{counts}}}")),
                _ => return Ok(None),
            }
        } else {
            return Ok(None);
        };
        Ok(Some(
            length + usize::from(self.rest[length..].starts_with('?')),
        ))
    }

    fn group(&mut self) -> Result<(), String> {
        self.out.push('(');
        if ["?=", "?!", "?<=", "?<!"]
            .iter()
            .any(|look| self.rest.starts_with(look))
        {
            return Err("Go has no look-ahead or look-behind".into());
        }
        if self.eat("?P<") || self.eat("?<") {
            let is_word = |name: &String| {
                !name.is_empty() && name.chars().all(|c| c == '_' || c.is_ascii_alphanumeric())
            };
            let name = self
                .until(">")
                .filter(is_word)
                .ok_or("invalid group name")?;
            self.names.push(Some(name));
        } else if self.rest.starts_with('?') {
            let flags = self.rest[1..]
                .find(|c| !"imsU-".contains(c))
                .map(|length| length + 1);
            let end = flags
                .filter(|&end| self.rest[end..].starts_with([':', ')']))
                .ok_or("unknown group flag")?;
            self.out.push_str(&self.rest[..=end]);
            self.rest = &self.rest[end + 1..];
        } else {
            self.names.push(None);
        }
        Ok(())
    }

    fn outer_escape(&mut self) -> Result<(), String> {
        let anchors = [
            ("A", r"\A"),
            ("z", r"\z"),
            ("b", r"(?-u:\b)"),
            ("B", r"(?-u:\B)"),
        ];
        if let Some((_, anchor)) = anchors.iter().find(|(name, _)| self.eat(name)) {
            self.out.push_str(anchor);
        } else if self.eat("Q") {
            let quoted = self
                .until(r"\E")
                .unwrap_or_else(|| std::mem::take(&mut self.rest).to_owned());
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
        let perl = |members| {
            Escape::Class(format!(
                "[{}{members}]",
                if name.is_uppercase() { "^" } else { "" }
            ))
        };
        let octal_digits = self
            .rest
            .bytes()
            .take(2)
            .take_while(|digit| matches!(digit, b'0'..=b'7'))
            .count();
        let numbered = |digits: &str, radix| {
            u32::from_str_radix(digits, radix)
                .ok()
                .and_then(char::from_u32)
        };
        Ok(match name {
            'd' | 'D' => perl("0-9"),
            's' | 'S' => perl(r"\t\n\f\r "),
            'w' | 'W' => perl("0-9A-Za-z_"),
            'p' | 'P' => {
                let class = if self.eat("{") {
                    self.until("}")
                } else {
                    self.next().map(String::from)
                };
                let class = class.ok_or_else(invalid)?;
                let negated = (name == 'P') != class.starts_with('^');
                Escape::Class(format!(
                    "\\{}{{{}}}",
                    if negated { 'P' } else { 'p' },
                    class.trim_start_matches('^')
                ))
            }
            'x' => {
                let digits = if self.eat("{") {
                    self.until("}")
                } else {
                    (0..2).map(|_| self.next()).collect()
                };
                Escape::Char(
                    digits
                        .and_then(|digits| numbered(&digits, 16))
                        .ok_or_else(invalid)?,
                )
            }
            '0'..='7' if name == '0' || octal_digits > 0 => {
                let digits: String = std::iter::once(name)
                    .chain((0..octal_digits).filter_map(|_| self.next()))
                    .collect();
                Escape::Char(numbered(&digits, 8).ok_or_else(invalid)?)
            }
            _ if name.is_ascii() && !name.is_ascii_alphanumeric() => Escape::Char(name),
            _ => Escape::Char(char::from(
                b"\x07\x0c\n\r\t\x0b"["afnrtv".find(name).ok_or_else(invalid)?],
            )),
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
                if !known
                    .split(' ')
                    .any(|known| known == name[2..].trim_start_matches('^'))
                {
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
                        let Escape::Char(high) = self.class_member()? else {
                            return Err("invalid range".into());
                        };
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
