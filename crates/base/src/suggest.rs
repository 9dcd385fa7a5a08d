//! Finds the name that a user probably meant.

/// The candidate that is a small slip away from `name`, whatever the case of the letters.
pub fn nearest<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let wanted = name.to_lowercase();
    let allowed = (wanted.chars().count() / 3).min(4);
    let scored = candidates
        .into_iter()
        .filter(|candidate| candidate.as_ref() != name)
        .filter_map(|candidate| {
            let known = candidate.as_ref().to_lowercase();
            let distance = (known.len().abs_diff(wanted.len()) <= 8)
                .then(|| strsim::osa_distance(&wanted, &known))?;
            (distance <= allowed).then_some((distance, candidate))
        });
    scored
        .min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())))
        .map(|(_, candidate)| candidate)
}

/// [`nearest`], worded as a hint.
pub fn did_you_mean<S: AsRef<str>>(
    name: &str,
    candidates: impl IntoIterator<Item = S>,
) -> Option<String> {
    nearest(name, candidates).map(|found| format!("did you mean `{}`?", found.as_ref()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_near_names_are_offered() {
        assert_eq!(nearest("imgae", ["ingress", "image"]), Some("image"));
        assert_eq!(nearest("values", ["Release", "Values"]), Some("Values"));
        assert_eq!(nearest("tls", ["port", "host"]), None);
    }
}
