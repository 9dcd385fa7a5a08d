//! The images of all that is rendered.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use base::Result;
use diff::show::{json_text, printable, title};
use engine::{Results, Session};
use k8s::Identity;
use manifest::Manifest;
use serde_json::json;

use crate::cli::{Failed, Reporter, rendering};

/// The uses of each image. All names are masked.
#[derive(Default)]
pub struct Images(BTreeMap<String, Uses>);

#[derive(Default)]
struct Uses {
    clusters: BTreeSet<String>,
    objects: BTreeSet<String>,
}

/// For each output, its images, each with the object that names it.
type Found = Vec<Result<Vec<(Identity, String)>>>;

impl Images {
    /// Adds the images of one cluster that `base` lacks. Gives whether nothing has failed.
    pub fn add(
        &mut self,
        cluster: Option<String>,
        base: Option<&str>,
        session: &Arc<Session>,
        reporter: &Reporter,
    ) -> Result<bool, Failed> {
        let (results, earlier) = match base {
            None => (rendering::render(session, reporter)?, Found::new()),
            Some(name) => {
                let sides = reporter.check_in(session, session.compare(name, false))?;
                (
                    sides.head,
                    sides.base.as_ref().map(found_in).unwrap_or_default(),
                )
            }
        };
        let old: HashSet<_> = earlier
            .iter()
            .flatten()
            .flatten()
            .map(|(_, image)| image)
            .collect();
        let found = found_in(&results);
        rendering::report(&results, &found, reporter);
        let mut redactor = reporter.knowing(session, &[&results]).redactor;
        results.add_flows(&Vec::from_iter(&results.outputs), &mut redactor);
        for (id, image) in found
            .iter()
            .flatten()
            .flatten()
            .filter(|(_, image)| !old.contains(image))
        {
            let uses = self
                .0
                .entry(redactor.field_text(id, manifest::IMAGE_KEY, image))
                .or_default();
            uses.clusters.extend(cluster.clone());
            uses.objects.insert(title(&redactor.identity(id)));
        }
        Ok(found.iter().all(Result::is_ok))
    }

    pub fn text(&self) -> String {
        self.0.keys().map(|image| printable(image) + "\n").collect()
    }

    pub fn json(&self) -> String {
        let images = self.0.iter().map(|(image, uses)| { json!({"image": image, "clusters": uses.clusters, "objects": uses.objects}) });
        json_text(&json!({"images": images.collect::<Vec<_>>()}))
    }
}

/// The values of a release may hold a part of an image's name, and the objects that it renders hold the whole.
fn found_in(results: &Results) -> Found {
    let registry = &results.session().registry;
    rendering::for_each(results, |output| {
        let mut found = Vec::new();
        for Manifest { id, content, .. } in results.read(output, Manifest::read_all)? {
            if !registry.kind_of(&id).is_some_and(|kind| kind.is_rendered()) {
                let images = manifest::images_in(&content)
                    .into_iter()
                    .filter(|image| !image.is_empty());
                found.extend(images.map(|image| (id.clone(), image.to_owned())));
            }
        }
        Ok(found)
    })
}
