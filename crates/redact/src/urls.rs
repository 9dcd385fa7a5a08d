//! Finds the credentials in URLs.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::ranges::Ranges;

/// A password, unlike a port, may hold a slash.
static PASSWORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)\w://[^\s/:@"\[]*:([^\s/"]+|\d*[^\s\d/"',][^\s"'`@]*)@"#)
        .expect("the pattern is valid")
});

static LOGIN_AND_QUERY: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?xi-u)
        (?:https?|oci)://
        (?: ([^\s/]+)@ | ([^\s/:@\[]+ : \d*[^\s\d/] [^\s"'`]*)@ )?
        [^\s?"'`]* (?: \?([^\s"'`]+) )?"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// The password of each URL, whatever its scheme.
pub fn passwords(text: &[u8]) -> Ranges {
    let mut found = captured(&PASSWORD, text);
    found.retain(|range| {
        let is_image_tag = text[range.end..].starts_with(b"@sha256:");
        let is_variable = matches!(
            text[range.clone()],
            [b'$', b'(', .., b')'] | [b'$', b'{', .., b'}']
        );
        !is_image_tag && !is_variable
    });
    found
}

/// In a URL that is fetched, the user's name may be a token, and the query may be a signature.
pub fn credentials(text: &[u8]) -> Ranges {
    let mut found = captured(&LOGIN_AND_QUERY, text);
    found.extend(passwords(text));
    found
}

fn captured(pattern: &LazyLock<Regex>, text: &[u8]) -> Ranges {
    let mut found = Vec::new();
    if memchr::memmem::find(text, b"://").is_some() {
        for groups in pattern.captures_iter(text) {
            found.extend(groups.iter().skip(1).flatten().map(|group| group.range()));
        }
    }
    found
}
