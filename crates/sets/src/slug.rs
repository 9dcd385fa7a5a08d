//! Slugs, as Go's `gosimple/slug` package makes them.

/// A limit of 0 is none. With `keeps_words`, the cut is made at a dash if there is one.
pub fn slug(text: &str, limit: usize, keeps_words: bool) -> String {
    let spelt_out = text
        .trim()
        .replace(['"', '\'', '’'], "")
        .replace('&', "and")
        .replace('@', "at");
    let mut ascii = deunicode::deunicode_with_tofu(&spelt_out, "").to_ascii_lowercase();
    if !keeps_words && limit > 0 {
        ascii.truncate(limit);
    }
    let words = ascii.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let mut slug = words.join("-").trim_matches(['-', '_']).to_owned();
    if limit > 0 && slug.len() > limit {
        slug.truncate(slug[..=limit].rfind('-').unwrap_or(limit));
    }
    slug
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signs_become_words_or_dashes() {
        assert_eq!(slug(" Café & Bob's__x--y! ", 0, true), "cafe-and-bobs__x-y");
    }

    #[test]
    fn the_cut_is_at_a_word_if_there_is_one() {
        assert_eq!(slug("one two three", 7, true), "one-two");
        assert_eq!(slug("one two three", 6, true), "one");
        assert_eq!(slug("one two three", 6, false), "one-tw");
        assert_eq!(slug("onetwo", 4, true), "onet");
    }
}
