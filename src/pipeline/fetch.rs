//! Makes the root that the stages see.

use base::{At, Result, Span, side_by_side};
use k8s::Identity;
use stage::{Inline, RelPath, Remote, Tree, World};

/// Each source, with the folder that it fills.
pub struct Fetch(pub Vec<(RelPath, Content)>);

pub enum Content {
    Folder(Tree),
    Inline(Inline, Span),
    Remote(Remote, Span),
    /// What was fetched while the pipeline was made, since its steps depend on it.
    Artifact {
        source: String,
        revision: Option<String>,
        tree: Tree,
    },
}

impl Fetch {
    pub fn of_folder(tree: Tree) -> Self {
        Self(vec![(RelPath::default(), Content::Folder(tree))])
    }

    pub fn is_remote(&self) -> bool {
        self.0
            .iter()
            .any(|(_, content)| matches!(content, Content::Remote(..)))
    }

    /// Says where each came from, which the object itself does not show.
    pub fn artifacts(&self) -> impl Iterator<Item = String> {
        self.0.iter().filter_map(|(_, content)| match content {
            Content::Artifact {
                source,
                revision: Some(revision),
                ..
            } => Some(format!("from {source} at {revision}")),
            Content::Artifact { source, .. } => Some(format!("from {source}")),
            _ => None,
        })
    }

    pub fn run(&self, world: &dyn World, owner: &Identity) -> Result<Tree> {
        let trees = side_by_side(&self.0, fetch::CONCURRENCY, |(folder, content)| {
            content.get(folder, world, owner)
        });
        let mut root = Tree::default();
        for ((folder, _), tree) in self.0.iter().zip(trees) {
            // Only a single source can be the root itself.
            if folder.is_root() {
                return tree;
            }
            root.mount(folder, &tree?)?;
        }
        Ok(root)
    }
}

impl Content {
    fn get(&self, folder: &RelPath, world: &dyn World, owner: &Identity) -> Result<Tree> {
        match self {
            Self::Folder(tree) | Self::Artifact { tree, .. } => Ok(tree.clone()),
            Self::Remote(remote, span) => world.fetch(remote).at(span),
            Self::Inline(inline, span) => {
                let (files, mut tree) = (inline.files(folder, world, owner)?, Tree::default());
                if files.is_empty() {
                    return Err("this source holds no file").at(span);
                }
                for (path, file) in files {
                    tree.insert(RelPath::new(path.below(folder).unwrap_or_default())?, file);
                }
                Ok(tree)
            }
        }
    }
}
