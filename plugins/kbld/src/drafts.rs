//! For `explain`: the objects after each reference has been replaced.

use std::collections::HashMap;

use base::Origins;
use serde_json::Value;
use stage::{Cause, Context};
use yaml::Node;

use crate::config::Config;
use crate::resolve::{Reference, Resolved};
use crate::{json, origin_of, search};

pub fn note(
    objects: &[(Value, Node)],
    references: &[Reference],
    resolved: &HashMap<String, Resolved>,
    config: &Config,
    cx: &Context,
) {
    let Some(journal) = cx.journal else { return };
    let rules = config.search_rules();
    for count in 0..=references.len() {
        let done = &references[..count];
        let cause = done.last().map_or(Cause::Stage, |last| {
            match config
                .overrides
                .iter()
                .find(|entry| entry.pattern().fits(&last.text))
            {
                Some(entry) => Cause::Edit("the override", Some(entry.span.clone())),
                None => Cause::Edit("the registry's digest", None),
            }
        });
        journal.draft(cause, |follows| {
            let (mut text, mut origins) = (String::new(), Origins::NONE);
            for (object, node) in objects
                .iter()
                .filter(|(_, node)| follows(node.text_at(&["kind"])))
            {
                let mut object = object.clone();
                search::replace_images(&mut object, &rules, &mut |image, _| {
                    let is_done = done.iter().any(|reference| reference.text == *image);
                    resolved
                        .get(image)
                        .filter(|_| is_done)
                        .inspect(|found| image.clone_from(&found.url));
                });
                origins.push(text.len(), origin_of(node));
                text += &format!("---\n{}", json::to_yaml(object));
            }
            Ok((text, origins))
        });
    }
}
