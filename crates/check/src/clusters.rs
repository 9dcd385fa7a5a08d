//! Makes one report of those of several clusters. A fault that they share stands once, with their names.

use std::collections::{HashMap, HashSet};

use crate::{Counts, Entry, Report};

impl Report {
    pub fn of_clusters(reports: Vec<(String, Report)>) -> Self {
        let mut entries: Vec<Entry> = Vec::new();
        let mut places = HashMap::new();
        let mut listed = HashSet::new();
        let mut counts = Counts::default();
        let mut versions = Vec::new();
        let mut is_strict = false;
        for (name, report) in reports {
            for mut entry in report.entries {
                let diagnostic = &entry.diagnostic;
                let place = diagnostic.span.as_ref().map(ToString::to_string);
                let key = (
                    entry.rule,
                    entry.is_error,
                    place,
                    diagnostic.message.clone(),
                );
                let number = *places.entry(key).or_insert(entries.len());
                let subjects = std::mem::take(&mut entry.subjects);
                if number == entries.len() {
                    entries.push(entry);
                }
                let shared = &mut entries[number];
                shared.clusters.push(name.clone());
                shared.clusters.dedup();
                for subject in subjects {
                    if listed.insert((number, subject.clone())) {
                        shared.subjects.push(subject);
                    }
                }
            }
            counts.add(report.counts);
            versions.push(report.kube_version);
            is_strict |= report.is_strict;
        }
        entries.sort_by_key(|entry| !entry.is_error);
        versions.sort();
        versions.dedup();
        Self {
            entries,
            counts,
            kube_version: versions.join(", "),
            is_strict,
        }
    }
}

impl Counts {
    fn add(&mut self, other: Self) {
        self.checked += other.checked;
        self.encrypted += other.encrypted;
        self.ignored += other.ignored;
        self.old += other.old;
        for (kind, count) in other.without_schema {
            *self.without_schema.entry(kind).or_default() += count;
        }
    }
}
