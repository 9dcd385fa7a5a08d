//! Sets labels and annotations on each object itself, and on no selector or template.

use base::{At, Result};
use stage::{Context, FileSet, Stage};
use yaml::Spanned;

use crate::node::{self, Edit};
use crate::resource::check_unique;
use crate::{read, write};

#[derive(Clone)]
pub struct Labels {
    /// Of two with one key, the later counts.
    pub labels: Vec<(String, Spanned<String>)>,
    pub annotations: Vec<(String, Spanned<String>)>,
    /// Is told an object's group and kind.
    pub keeps: fn(&str, &str) -> bool,
}

impl Stage for Labels {
    fn run(&self, files: FileSet, cx: &Context) -> Result<FileSet> {
        let mut resources = read::resources(&files.named_stream()?)?;
        resources.retain(|resource| (self.keeps)(resource.id().group, resource.id().kind));
        check_unique(&resources)?;
        for resource in &mut resources {
            if resource.node.text_of("apiVersion").is_empty() {
                return Err(format!("{} has no `apiVersion`", resource.id())).at(&resource.span());
            }
            resource.make_strings("annotations")?;
            for (section, pairs) in [("labels", &self.labels), ("annotations", &self.annotations)] {
                for (key, text) in pairs {
                    resource.set_in(section, key, node::string(text.as_str(), &text.span))?;
                }
            }
        }
        let (text, origins) = write::stream(
            resources.into_iter().map(|resource| resource.node),
            cx.recording,
        )?;
        Ok(files.with_output(text, origins))
    }
}
