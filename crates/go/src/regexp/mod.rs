//! Go's regular expressions on the `regex` crate, which picks the same matches but spells some things otherwise.

mod haystack;
mod syntax;

use std::ops::Range;

use regex::bytes::{Regex, RegexBuilder};

use haystack::Haystack;
pub use syntax::Translation;

#[derive(Debug)]
pub struct Regexp {
    regex: Regex,
    names: Vec<Option<String>>,
}

impl Regexp {
    pub fn new(pattern: &str) -> Result<Self, String> {
        let Translation {
            pattern: translated,
            names,
        } = Translation::of(pattern)?;
        let built = RegexBuilder::new(&translated).size_limit(1 << 27).build();
        let cause = |error: regex::Error| {
            error
                .to_string()
                .lines()
                .last()
                .unwrap_or("")
                .replace("error: ", "")
        };
        Ok(Self {
            regex: built.map_err(|error| syntax::invalid(pattern, &cause(error)))?,
            names,
        })
    }

    pub fn is_match(&self, text: &[u8]) -> bool {
        self.regex.is_match(Haystack::of(text).bytes())
    }

    pub fn find_all<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
        Haystack::of(text).matches(|haystack, from| {
            let found = self.regex.find_at(haystack.bytes(), from)?.range();
            Some((found.clone(), haystack.original(found)))
        })
    }

    /// The groups of each match, the whole match first, each with its name.
    pub fn groups<'a>(
        &'a self,
        text: &'a [u8],
    ) -> impl Iterator<Item = Vec<(Option<&'a str>, &'a [u8])>> + 'a {
        self.captures(text).map(|(_, groups)| {
            self.names
                .iter()
                .map(Option::as_deref)
                .zip(groups.into_iter().map(Option::unwrap_or_default))
                .collect()
        })
    }

    /// Each match, with `replacement` expanded for it.
    pub fn expansions<'a>(
        &'a self,
        text: &'a [u8],
        replacement: &'a [u8],
    ) -> impl Iterator<Item = (Range<usize>, Vec<u8>)> + 'a {
        self.captures(text)
            .map(|(found, groups)| (found, self.expand(&groups, replacement)))
    }

    fn captures<'a>(
        &'a self,
        text: &'a [u8],
    ) -> impl Iterator<Item = (Range<usize>, Vec<Option<&'a [u8]>>)> + 'a {
        Haystack::of(text).matches(|haystack, from| {
            let groups = self.regex.captures_at(haystack.bytes(), from)?;
            let texts = groups
                .iter()
                .map(|group| Some(&text[haystack.original(group?.range())]))
                .collect();
            let found = groups.get_match().range();
            Some((found.clone(), (haystack.original(found), texts)))
        })
    }

    /// `$1`, `${1}`, `$name` and `$$`. A name is as long as it can be, so `$1x` is the group `1x`.
    fn expand(&self, groups: &[Option<&[u8]>], mut rest: &[u8]) -> Vec<u8> {
        let mut out = Vec::new();
        while let Some(at) = rest.iter().position(|&byte| byte == b'$') {
            out.extend_from_slice(&rest[..at]);
            rest = &rest[at + 1..];
            let brace = usize::from(rest.starts_with(b"{"));
            let after =
                crate::unicode::trim_start_by(&rest[brace..], |c| c == '_' || c.is_alphanumeric());
            let name = String::from_utf8_lossy(&rest[brace..rest.len() - after.len()]);
            if name.is_empty() || brace == 1 && !after.starts_with(b"}") {
                out.push(b'$');
                rest = rest.strip_prefix(b"$").unwrap_or(rest);
                continue;
            }
            let group = match name.parse::<usize>() {
                Ok(number) if number.to_string() == name => groups.get(number).copied().flatten(),
                _ => (0..groups.len())
                    .filter(|&i| self.names[i].as_deref() == Some(&name))
                    .find_map(|i| groups[i]),
            };
            out.extend_from_slice(group.unwrap_or_default());
            rest = &after[brace..];
        }
        out.extend_from_slice(rest);
        out
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(pattern: &str, text: &str) -> Vec<String> {
        Regexp::new(pattern)
            .unwrap()
            .find_all(text.as_bytes())
            .map(|range| text[range].to_owned())
            .collect()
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
        for pattern in [
            "a**",
            "(?=a)",
            r"\1",
            "(?x)a",
            "a{1001}",
            r"\Z",
            "[z-a]",
            "[[:nope:]]",
            "(",
        ] {
            assert!(Regexp::new(pattern).is_err(), "{pattern}");
        }
    }

    #[test]
    fn a_group_name_is_as_long_as_it_can_be() {
        let regexp = Regexp::new("(?P<n>a)(b)").unwrap();
        let (_, expanded) = regexp
            .expansions(b"ab", b"$2x|${2}x|$n|$$|$")
            .next()
            .unwrap();
        assert_eq!(expanded, b"|bx|a|$|$");
    }
}
