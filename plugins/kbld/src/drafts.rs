//! For `explain`: the objects after each reference has been replaced.

use std::collections::{BTreeSet, HashMap};

use base::Origins;
use serde_json::Value;
use stage::{Cause, Context, KindFilter};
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
    let Some(journal) = cx.journal.filter(|journal| journal.follows.is_some()) else {
        return;
    };
    let rules = config.search_rules();
    let numbers: HashMap<_, _> = references.iter().map(|it| &it.text).zip(0..).collect();
    let mut holders = vec![BTreeSet::new(); references.len()];
    for (place, (object, _)) in objects.iter().enumerate() {
        search::replace_images(&mut object.clone(), &rules, &mut |image, _| {
            if let Some(&number) = numbers.get(&*image) {
                BTreeSet::insert(&mut holders[number], place);
            }
        });
    }
    // Prints the objects at `places` as they are once `count` references have been replaced.
    let write = |places: &BTreeSet<usize>, count: usize, follows: &KindFilter| {
        let mut text = String::new();
        let mut origins = Origins::NONE;
        for (object, node) in places.iter().map(|&place| &objects[place]) {
            if !follows(node.text_at(&["kind"])) {
                continue;
            }
            let mut object = object.clone();
            search::replace_images(&mut object, &rules, &mut |image, _| {
                if numbers.get(&*image).is_some_and(|&number| number < count)
                    && let Some(found) = resolved.get(image)
                {
                    image.clone_from(&found.url);
                }
            });
            origins.push(text.len(), origin_of(node));
            text += &format!("---\n{}", json::to_yaml(object));
        }
        Ok((text, origins))
    };
    let all = (0..objects.len()).collect();
    journal.draft(Cause::Stage, |follows| write(&all, 0, follows));
    for (number, reference) in references.iter().enumerate() {
        let mut overrides = config.overrides.iter();
        let cause = match overrides.find(|entry| entry.pattern().fits(&reference.text)) {
            Some(entry) => Cause::Edit("the override", Some(entry.span.clone())),
            None => Cause::Edit("the registry's digest", None),
        };
        journal.edit(
            cause,
            |follows| write(&holders[number], number, follows),
            |follows| write(&holders[number], number + 1, follows),
        );
    }
}
