//! The repository that a set reads, as far as that can be told before its generators run.

use k8s::{Identity, Object};
use sources::{SourceUse, is_same_url};
use yaml::Node;

use crate::{APPLICATION, spec};

/// One use is the set's own. The other stands for each of its Applications that has that URL.
pub fn source_uses(set: &Object) -> Vec<SourceUse> {
    let of_template = template_use(set);
    let Some(url) = main_url(set) else {
        return Vec::new();
    };
    let mut paths = match of_template {
        Some(source)
            if source
                .url
                .as_ref()
                .is_some_and(|own| is_same_url(own, &url)) =>
        {
            source.paths
        }
        _ => vec![String::new()],
    };
    for path in paths.iter_mut().filter(|path| is_templated(path)) {
        path.clear();
    }
    let with_id = |id: Identity| SourceUse {
        id,
        url: Some(url.clone()),
        paths: paths.clone(),
        is_bootstrap: false,
    };
    vec![
        with_id(set.id.clone()),
        with_id(APPLICATION.identity(&set.id.namespace, "")),
    ]
}

/// The URL that `--source` means by the set's name: that of its first `git` generator, or else its template's.
pub fn main_url(set: &Object) -> Option<String> {
    let of_generator = set
        .node
        .get("spec")
        .and_then(generator_url)
        .map(String::from);
    of_generator.or_else(|| template_use(set)?.url.filter(|url| !is_templated(url)))
}

fn template_use(set: &Object) -> Option<SourceUse> {
    spec::source_use(&Object {
        node: set.spec("template")?.clone(),
        ..set.clone()
    })
}

/// `holder` has a list of `generators`.
fn generator_url(holder: &Node) -> Option<&str> {
    holder.get("generators")?.items()?.iter().find_map(|entry| {
        let own = Some(entry.text_at(&["git", "repoURL"]))
            .filter(|url| !url.is_empty() && !is_templated(url));
        own.or_else(|| generator_url(entry.get("matrix").or(entry.get("merge"))?))
    })
}

fn is_templated(text: &str) -> bool {
    text.contains("{{")
}
