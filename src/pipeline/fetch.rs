//! Makes the root that the stages see.

use base::{At, Result};
use k8s::Identity;
use stage::{Inline, RelPath, Tree, World};
use yaml::Spanned;

pub enum Fetch {
    Folder(Tree),
    /// Each with the folder that it fills.
    Inline(Vec<(RelPath, Spanned<Inline>)>),
}

impl Fetch {
    pub fn run(&self, world: &dyn World, owner: &Identity) -> Result<Tree> {
        let entries = match self {
            Self::Folder(tree) => return Ok(tree.clone()),
            Self::Inline(entries) => entries,
        };
        let mut root = Tree::default();
        for (folder, inline) in entries {
            let files = inline.files(folder, world, owner)?;
            if files.is_empty() {
                return Err("this source holds no file").at(&inline.span);
            }
            files.into_iter().for_each(|(path, file)| root.insert(path, file));
        }
        Ok(root)
    }
}
