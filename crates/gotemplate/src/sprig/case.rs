//! Upper and lower case, and the styles of identifiers.

use go::unicode::{
    chars, is_digit, is_letter, is_lower, is_punctuation, is_upper, to_lower, to_title, to_upper,
};

use crate::{Library, Text};

pub fn register(library: &mut Library) {
    library.add("upper", |text: Text| {
        chars(&text).map(to_upper).collect::<String>()
    });
    library.add("lower", |text: Text| {
        chars(&text).map(to_lower).collect::<String>()
    });
    library.add("title", |text: Text| {
        change(
            &text,
            |before, c| if ends_word(before) { to_title(c) } else { c },
        )
    });
    library.add("untitle", |text: Text| {
        change(&text, |before, c| {
            if before.is_whitespace() {
                to_lower(c)
            } else {
                c
            }
        })
    });
    library.add("swapcase", |text: Text| change(&text, swap_case));
    library.add("nospace", without_spaces);
    library.add("initials", initials);
    library.add("camelcase", pascal_case);
    library.add("snakecase", |text: Text| delimited(&text, '_'));
    library.add("kebabcase", |text: Text| delimited(&text, '-'));
}

/// Maps each character, given the one before it.
fn change(text: &[u8], map: fn(char, char) -> char) -> String {
    std::iter::once(' ')
        .chain(chars(text))
        .zip(chars(text))
        .map(|(before, c)| map(before, c))
        .collect()
}

fn ends_word(c: char) -> bool {
    if c.is_ascii() {
        !c.is_ascii_alphanumeric() && c != '_'
    } else {
        c.is_whitespace()
    }
}

fn swap_case(before: char, c: char) -> char {
    match (is_lower(c), before.is_whitespace()) {
        (false, _) => to_lower(c),
        (true, true) => to_title(c),
        (true, false) => to_upper(c),
    }
}

/// Sprig takes each byte for a character here, which garbles accents if there is a space to remove.
fn without_spaces(text: Text) -> Text {
    let kept: Vec<char> = text
        .iter()
        .map(|&byte| char::from(byte))
        .filter(|c| !c.is_whitespace())
        .collect();
    if kept.len() == text.len() {
        text
    } else {
        kept.into_iter().collect::<String>().into()
    }
}

/// Bytes are taken for characters here too.
fn initials(text: Text) -> String {
    let words = text.split(|&byte| char::from(byte).is_whitespace());
    words
        .filter_map(|word| word.first().map(|&byte| char::from(byte)))
        .collect()
}

fn is_connector(c: char) -> bool {
    c == '-' || c == '_' || c.is_whitespace()
}

/// `http_SERVER` gives `HttpServer`. Of the connectors between two words, only the last is dropped.
fn pascal_case(text: Text) -> String {
    let text: Vec<char> = chars(&text).collect();
    let (mut out, mut seen_word) = (String::new(), false);
    for run in text.chunk_by(|a, b| is_connector(*a) == is_connector(*b)) {
        if is_connector(run[0]) {
            out.extend(run);
            continue;
        }
        if std::mem::replace(&mut seen_word, true) {
            out.pop();
        }
        let capitals = run.iter().take_while(|&&c| is_upper(c)).count().max(1);
        out.push(to_upper(run[0]));
        out.extend(
            run[1..capitals]
                .iter()
                .map(|&c| to_lower(c))
                .chain(run[capitals..].iter().copied()),
        );
    }
    // Sprig doubles the last character of a text that has no word.
    out.extend(text.last().filter(|_| !seen_word));
    out
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Upper,
    Lower,
    Number,
    Connector,
    Punctuation,
    Other,
}

fn class_of(c: char) -> Class {
    let is_ideograph =
        matches!(c, '\u{3400}'..='\u{4d85}' | '\u{4e00}'..='\u{9fcc}' | '\u{20000}'..='\u{2b81d}');
    match c {
        _ if is_connector(c) => Class::Connector,
        _ if is_punctuation(c) => Class::Punctuation,
        _ if is_upper(c) => Class::Upper,
        _ if is_letter(c) && !is_ideograph => Class::Lower,
        _ if is_digit(c) || c.is_numeric() => Class::Number,
        _ => Class::Other,
    }
}

/// `HTTPServer2x` is `HTTP`, `Server`, `2` and `x`.
fn words(mut rest: &[char]) -> Vec<(Class, &[char])> {
    let mut words = Vec::new();
    while let Some(&first) = rest.first() {
        let class = class_of(first);
        let run_of = |class, from: usize| {
            from + rest[from..]
                .iter()
                .take_while(|&&c| class_of(c) == class)
                .count()
        };
        let length = match (class, run_of(class, 1)) {
            (Class::Punctuation, _) => rest.iter().take_while(|&&c| is_punctuation(c)).count(),
            (Class::Upper, 1) => run_of(Class::Lower, 1),
            (Class::Upper, capitals) if run_of(Class::Lower, capitals) > capitals => capitals - 1,
            (_, length) => length,
        };
        words.push((class, &rest[..length]));
        rest = &rest[length..];
    }
    words
}

/// A number joins the lower-case word after it (`http_2xx`), or else the word before it (`utf8`).
fn delimited(text: &[u8], delimiter: char) -> String {
    let text: Vec<char> = chars(text).collect();
    let words = words(&text);
    let (mut out, mut before, mut follows_number) = (String::new(), Class::Connector, false);
    for (index, &(class, word)) in words.iter().enumerate() {
        let is_separated = [before, class]
            .iter()
            .any(|class| matches!(class, Class::Connector | Class::Punctuation));
        let is_joined = match class {
            Class::Number => {
                follows_number
                    || words
                        .get(index + 1)
                        .is_none_or(|(next, _)| *next != Class::Lower)
            }
            other => other == Class::Lower && follows_number,
        };
        if !is_separated && !is_joined {
            out.push(delimiter);
        }
        out.extend(word.iter().map(|&c| match class {
            Class::Connector => delimiter,
            Class::Upper => to_lower(c),
            _ => c,
        }));
        (before, follows_number) = (
            class,
            class == Class::Number || class == Class::Lower && follows_number,
        );
    }
    out
}
