//! Names clusters after their folders.

/// Folders of these names say nothing of the cluster.
const GENERIC: [&str; 7] = [
    "bootstrap",
    "cluster",
    "config",
    "flux",
    "flux-system",
    "kubernetes",
    "setup",
];
const UNNAMED: &str = "default";

/// For each path, as few of its last folders as tell it from the others.
pub fn shortest(paths: &[String]) -> Vec<String> {
    let words: Vec<Vec<_>> = paths
        .iter()
        .map(|path| {
            path.split('/')
                .filter(|word| !word.is_empty() && !GENERIC.contains(word))
                .collect()
        })
        .collect();
    let ending =
        |words: &[&str], count: usize| plain(&words[words.len().saturating_sub(count)..].join("-"));
    let name = |(place, own): (usize, &Vec<&str>)| {
        let others = || {
            words
                .iter()
                .enumerate()
                .filter(move |(other, _)| *other != place)
        };
        let is_distinct =
            |count: &usize| others().all(|(_, other)| ending(other, *count) != ending(own, *count));
        let name = match (1..=own.len().max(1)).find(is_distinct) {
            Some(count) => ending(own, count),
            None => plain(&paths[place]),
        };
        if name.is_empty() {
            UNNAMED.into()
        } else {
            name
        }
    };
    words.iter().enumerate().map(name).collect()
}

/// Makes any text fit to be the name of a folder.
pub fn plain(text: &str) -> String {
    let fitting = text.replace(
        |c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c),
        "-",
    );
    fitting.trim_matches('.').into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_as_short_as_can_be() {
        let paths = [
            "clusters/eu/prod",
            "clusters/us/prod",
            "kubernetes/lab/flux",
            "kubernetes/flux/cluster",
        ];
        assert_eq!(
            shortest(&paths.map(String::from)),
            ["eu-prod", "us-prod", "lab", "default"]
        );
    }
}
