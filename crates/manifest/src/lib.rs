//! What a render printed. This is the one place that splits a stream into objects.

mod images;
pub mod items;
mod manifest;
mod objects;
mod path;
mod places;

use base::{Result, Source};
use k8s::Identity;
use yaml::Node;

pub use images::{IMAGE_KEY, holds_user_data, images_in};
pub use manifest::{Manifest, as_compared, scalar_text};
pub use objects::Objects;
pub use path::{Path, Step};
pub use places::Places;

/// The output of one pipeline.
#[derive(Clone)]
pub struct Rendered {
    /// The object, or the input file, that it was made from.
    pub owner: Identity,
    /// It has the origins of its text if the render recorded them.
    pub stream: Source,
}

/// The objects of a stream. The items of a list take its place, as in kubectl.
pub fn nodes(stream: &Source) -> Result<Vec<Node>> {
    let documents = yaml::parse(stream)?.into_iter();
    Ok(documents
        .flat_map(|document| k8s::flatten_lists(document.root))
        .collect())
}

/// Whatever the node has of an identity, since a render need not give valid objects.
pub fn identity(node: &Node) -> Identity {
    Identity::new(
        node.text_at(&["apiVersion"]),
        node.text_at(&["kind"]),
        node.text_at(&["metadata", "namespace"]),
        node.text_at(&["metadata", "name"]),
    )
}
