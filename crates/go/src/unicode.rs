//! Go's view of text: character classes by general category, and one-to-one case mapping.

use unicode_general_category::{GeneralCategory as Category, get_general_category as category};

/// The characters of a Go string with their offsets and sizes. Each bad byte is one U+FFFD of size 1.
pub fn runes(text: &[u8]) -> impl Iterator<Item = (usize, char, usize)> + Clone + '_ {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let (rune, size) = match *text.get(offset)? {
            byte @ ..0x80 => (char::from(byte), 1),
            _ => match bstr::decode_utf8(&text[offset..]) {
                (Some(rune), size) => (rune, size),
                (None, _) => (char::REPLACEMENT_CHARACTER, 1),
            },
        };
        offset += size;
        Some((offset - size, rune, size))
    })
}

pub fn chars(text: &[u8]) -> impl Iterator<Item = char> + Clone + '_ {
    runes(text).map(|(_, rune, _)| rune)
}

pub fn push_char(out: &mut Vec<u8>, rune: char) {
    out.extend_from_slice(rune.encode_utf8(&mut [0; 4]).as_bytes());
}

/// What is left of `text` without the characters at its start that fit.
pub fn trim_start_by(text: &[u8], fits: impl Fn(char) -> bool) -> &[u8] {
    &text[runes(text)
        .find(|(_, rune, _)| !fits(*rune))
        .map_or(text.len(), |(offset, ..)| offset)..]
}

pub fn trim_end_by(mut text: &[u8], fits: impl Fn(char) -> bool) -> &[u8] {
    while !text.is_empty() {
        let (rune, size) = match bstr::decode_last_utf8(text) {
            (Some(rune), size) => (rune, size),
            (None, _) => (char::REPLACEMENT_CHARACTER, 1),
        };
        if !fits(rune) {
            break;
        }
        text = &text[..text.len() - size];
    }
    text
}

fn major_category(rune: char) -> u8 {
    category(rune).abbreviation().as_bytes()[0]
}

pub fn is_letter(rune: char) -> bool {
    if rune.is_ascii() {
        rune.is_ascii_alphabetic()
    } else {
        major_category(rune) == b'L'
    }
}

pub fn is_digit(rune: char) -> bool {
    if rune.is_ascii() {
        rune.is_ascii_digit()
    } else {
        category(rune) == Category::DecimalNumber
    }
}

pub fn is_upper(rune: char) -> bool {
    category(rune) == Category::UppercaseLetter
}

pub fn is_lower(rune: char) -> bool {
    category(rune) == Category::LowercaseLetter
}

pub fn is_punctuation(rune: char) -> bool {
    major_category(rune) == b'P'
}

/// Whether `%q` shows the character itself. Of the spaces, only U+0020 is.
pub fn is_print(rune: char) -> bool {
    if rune.is_ascii() {
        !rune.is_ascii_control()
    } else {
        !b"CZ".contains(&major_category(rune))
    }
}

/// One character for one: `ß` stays, where Rust would give `SS`.
pub fn to_upper(rune: char) -> char {
    let mut mapped = rune.to_uppercase();
    if mapped.len() == 1 {
        mapped.next().unwrap_or(rune)
    } else {
        rune
    }
}

pub fn to_lower(rune: char) -> char {
    rune.to_lowercase().next().unwrap_or(rune)
}

/// Upper case, but for the digraphs, which have a third form, and Georgian, which has no capitals.
pub fn to_title(rune: char) -> char {
    match rune {
        'Ǆ'..='ǆ' => 'ǅ',
        'Ǉ'..='ǉ' => 'ǈ',
        'Ǌ'..='ǌ' => 'ǋ',
        'Ǳ'..='ǳ' => 'ǲ',
        '\u{10d0}'..='\u{10ff}' => rune,
        _ => to_upper(rune),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_byte_of_a_cut_character_counts_alone() {
        assert_eq!(chars(b"a\xe2\x82").collect::<String>(), "a\u{fffd}\u{fffd}");
    }

    #[test]
    fn case_mapping_keeps_the_number_of_characters() {
        assert_eq!(
            "straße é".chars().map(to_upper).collect::<String>(),
            "STRAßE É"
        );
    }
}
