//! Flux's `${name}` forms, which look like a shell's and differ in small ways.

use base::{At, Diagnostic, Origin, OriginKind, Origins, Result, Source, Span, check_bytes};
use go::glob::{Dialect, Glob};
use go::unicode::{is_digit, is_letter, to_lower, to_upper};

const MAX_NESTING: usize = 100;
/// Longest first, where one starts another.
const OPERATORS: [&str; 18] = [
    ":=", ":-", ":+", ":?", "=", "^^", "^", ",,", ",", "##", "#", "%%", "%", "//", "/#", "/%", "/",
    ":",
];

pub trait Variables {
    /// The value, and what gave it.
    fn get(&self, name: &str, has_default: bool) -> Result<(String, Option<&Span>)>;

    /// Is told of each variable that nothing gave, and that became empty.
    fn note_unset(&self, name: &str, place: Span);
}

pub fn substitute(source: &Source, variables: &dyn Variables) -> Result<Source> {
    let text = String::from_utf8_lossy(source.bytes());
    let own_origins = |range| {
        source
            .origins()
            .map_or(Origins::NONE, |origins| origins.slice(range))
    };
    let (mut reader, mut out, mut origins) = (
        Reader {
            rest: &text,
            variables,
            depth: 0,
            unset: Vec::new(),
        },
        String::new(),
        Origins::NONE,
    );
    while !reader.rest.is_empty() {
        let start = text.len() - reader.rest.len();
        if reader.eat("${") {
            let place = source.span(start..source.line_end(start));
            let (value, giver) = reader.expression().at(&place)?;
            let end = text.len() - reader.rest.len();
            for name in reader.unset.drain(..) {
                variables.note_unset(name, source.span(start..end));
            }
            if let Some(own) = place.origin() {
                let given = giver.map(|span| Origin {
                    kind: OriginKind::Data,
                    via: vec![own.span.clone()],
                    ..Origin::computed(span)
                });
                origins.push(
                    out.len(),
                    given.unwrap_or(Origin {
                        verbatim: false,
                        ..own
                    }),
                );
            }
            out.push_str(&value);
        } else {
            let is_escape = reader.rest.starts_with("$$");
            let first = reader.rest.chars().next().map_or(1, char::len_utf8);
            let length = reader.rest[first..]
                .find('$')
                .map_or(reader.rest.len(), |at| first + at);
            origins.append(out.len(), own_origins(start..start + length));
            out.push_str(&reader.rest[..length]);
            reader.rest = &reader.rest[length + usize::from(is_escape)..];
        }
        check_bytes(out.len())?;
    }
    Ok(Source::generated(
        "the object after substitution",
        out,
        origins,
    ))
}

struct Reader<'a> {
    rest: &'a str,
    variables: &'a dyn Variables,
    depth: usize,
    /// The variables of the current expression that are not set.
    unset: Vec<&'a str>,
}

impl Reader<'_> {
    fn eat(&mut self, wanted: &str) -> bool {
        self.rest
            .strip_prefix(wanted)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    /// From after its `${` to after its `}`.
    fn expression(&mut self) -> Result<(String, Option<Span>)> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(format!("`${{` nests more than {MAX_NESTING} deep").into());
        }
        let wants_length = self.eat("#");
        let is_in_name = |c: char| is_letter(c) || is_digit(c) || c == '_';
        let name;
        (name, self.rest) = self.rest.split_at(
            self.rest
                .find(|c| !is_in_name(c))
                .unwrap_or(self.rest.len()),
        );
        if name.is_empty() {
            return Err(malformed("`${` must be followed by a variable's name"));
        }
        let operator = OPERATORS
            .into_iter()
            .find(|operator| !wants_length && self.eat(operator))
            .unwrap_or_default();
        let has_default = matches!(operator, ":=" | ":-" | ":+" | ":?" | "=");
        let unset_before = self.unset.len();
        let arguments = self.arguments(operator, has_default)?;
        if !self.eat("}") {
            return Err(malformed(&format!(
                "`${{{name}` is not a form that Flux can substitute"
            )));
        }
        self.depth -= 1;
        let (value, giver) = self.variables.get(name, has_default)?;
        if has_default && !value.is_empty() {
            // A default that is not used may hold any variable.
            self.unset.truncate(unset_before);
        } else if !has_default && value.is_empty() && giver.is_none() {
            self.unset.push(name);
        }
        let result = match operator {
            _ if wants_length => value.len().to_string(),
            _ if has_default && value.is_empty() => arguments.concat(),
            _ => apply(operator, value, &arguments)?,
        };
        check_bytes(result.len())?;
        Ok((result, giver.cloned()))
    }

    fn arguments(&mut self, operator: &str, has_default: bool) -> Result<Vec<String>> {
        let mut arguments = Vec::new();
        match operator.chars().next() {
            _ if has_default => {
                while !self.rest.starts_with('}') {
                    arguments.push(self.argument("}", false)?);
                }
            }
            Some('#' | '%') => arguments.push(self.argument("}", false)?),
            Some(':') => {
                arguments.push(self.argument(":}", false)?);
                if self.eat_all(':') {
                    arguments.push(self.argument("}", false)?);
                }
            }
            Some('/') => {
                arguments.push(self.argument("/", true)?);
                if !self.eat_all('/') {
                    return Err(malformed("a replacement needs a second `/`"));
                } else if !self.rest.starts_with('}') {
                    arguments.push(self.argument("}", true)?);
                }
            }
            _ => {}
        }
        Ok(arguments)
    }

    fn eat_all(&mut self, wanted: char) -> bool {
        let had = self.rest.starts_with(wanted);
        self.rest = self.rest.trim_start_matches(wanted);
        had
    }

    /// One inner expression, or one run of text.
    fn argument(&mut self, stops: &str, has_escapes: bool) -> Result<String> {
        if self.eat("${") {
            return Ok(self.expression()?.0);
        }
        let mut text = String::new();
        while let Some(next) = self
            .rest
            .chars()
            .next()
            .filter(|_| !self.rest.starts_with("${"))
        {
            if let Some(pair) = ["\\/", "\\\\", "$$"]
                .into_iter()
                .find(|pair| has_escapes && self.eat(pair))
            {
                text.push_str(&pair[1..]);
            } else if stops.contains(next) {
                break;
            } else {
                text.push(next);
                self.rest = &self.rest[next.len_utf8()..];
            }
        }
        if text.is_empty() {
            Err(malformed("this `${` is not complete"))
        } else {
            Ok(text)
        }
    }
}

fn malformed(cause: &str) -> Diagnostic {
    Diagnostic::new(cause).with_help("write `$${` for a `${` that is to stay")
}

fn apply(operator: &str, value: String, arguments: &[String]) -> Result<String> {
    let recased = |change: fn(char) -> char| {
        let count = if operator.len() == 1 { 1 } else { usize::MAX };
        value
            .chars()
            .enumerate()
            .map(|(index, c)| if index < count { change(c) } else { c })
            .collect()
    };
    Ok(match (operator, arguments) {
        ("^" | "^^", _) => recased(to_upper),
        ("," | ",,", _) => recased(to_lower),
        (":", _) => part(&value, arguments)?,
        ("#" | "##" | "%" | "%%", [pattern]) => trimmed(&value, pattern, operator).into(),
        ("/", [old, new @ ..]) => value.replacen(old, &new.concat(), 1),
        ("//", [old, new @ ..]) => {
            check_bytes(
                value
                    .matches(old)
                    .count()
                    .saturating_mul(new.concat().len()),
            )?;
            value.replace(old, &new.concat())
        }
        ("/#", [old, new]) if let Some(rest) = value.strip_prefix(old) => format!("{new}{rest}"),
        ("/%", [old, new]) if let Some(rest) = value.strip_suffix(old) => format!("{rest}{new}"),
        _ => value,
    })
}

/// In bytes. A negative offset counts from the end.
fn part(value: &str, arguments: &[String]) -> Result<String> {
    let Ok(numbers) = arguments
        .iter()
        .map(|text| text.parse())
        .collect::<Result<Vec<isize>, _>>()
    else {
        return Ok(value.into());
    };
    let from = |base: usize, offset| base.saturating_add_signed(offset).min(value.len());
    let start = from(if numbers[0] < 0 { value.len() } else { 0 }, numbers[0]);
    let end = numbers
        .get(1)
        .map_or(value.len(), |&length| from(start, length));
    Ok(value
        .get(start..end)
        .ok_or("this part of the variable is negative in length, or cuts a character")?
        .into())
}

fn trimmed<'a>(value: &'a str, pattern: &str, operator: &str) -> &'a str {
    // Here a slash is a character like any other.
    let flat = |text: &str| text.replace('/', "\0");
    let Some(glob) = Glob::new(&flat(pattern), Dialect::Standard) else {
        return value;
    };
    let is_prefix = operator.starts_with('#');
    let cuts = (0..=value.len())
        .filter(|&at| value.is_char_boundary(at))
        .map(|at| value.split_at(at));
    let cuts = cuts.map(|(head, tail)| {
        if is_prefix {
            (head, tail)
        } else {
            (tail, head)
        }
    });
    let rests = cuts
        .filter(|(cut, _)| !cut.is_empty() && glob.matches(&flat(cut)))
        .map(|(_, rest)| rest);
    if operator.len() == 1 {
        rests.max_by_key(|rest| rest.len())
    } else {
        rests.min_by_key(|rest| rest.len())
    }
    .unwrap_or(value)
}
