//! Makes one report of those of several clusters. What they share stands once, with their names.

use std::collections::{HashMap, HashSet};

use crate::{Report, Risk, show};

impl Report {
    pub fn of_clusters(reports: Vec<(String, Report)>) -> Self {
        let mut all = Self::default();
        let mut objects = HashMap::new();
        let mut failures = HashMap::new();
        for (name, report) in reports {
            let mut risks: HashMap<_, Vec<_>> = HashMap::new();
            for risk in report.risks {
                risks.entry(risk.object).or_default().push(risk.kind);
            }
            for (number, mut object) in report.objects.into_iter().enumerate() {
                let further = std::mem::take(&mut object.clusters).pop();
                let cluster =
                    further.map_or(name.clone(), |further| format!("{further} in {name}"));
                let risks = risks.remove(&number).unwrap_or_default();
                let key = (
                    show::object_json(&object).to_string(),
                    Vec::from_iter(risks.iter().map(ToString::to_string)),
                );
                let place = *objects.entry(key).or_insert(all.objects.len());
                if place == all.objects.len() {
                    all.risks.extend(risks.into_iter().map(|kind| Risk {
                        object: place,
                        kind,
                    }));
                    all.objects.push(object);
                }
                add_once(&mut all.objects[place].clusters, cluster);
            }
            for failure in report.failures {
                let key = (failure.owner.clone(), failure.message.clone());
                let place = *failures.entry(key).or_insert(all.failures.len());
                if place == all.failures.len() {
                    all.failures.push(failure);
                }
                add_once(&mut all.failures[place].clusters, name.clone());
            }
            all.images.extend(report.images);
            all.warnings.extend(report.warnings);
            all.encrypted.extend(report.encrypted);
        }
        all.images.sort();
        all.images.dedup();
        let mut seen = HashSet::new();
        all.warnings.retain(|warning| seen.insert(warning.clone()));
        let mut seen = HashSet::new();
        all.encrypted
            .retain(|change| seen.insert((change.file.clone(), change.field.clone())));
        all
    }
}

fn add_once(names: &mut Vec<String>, name: String) {
    if !names.contains(&name) {
        names.push(name);
    }
}
