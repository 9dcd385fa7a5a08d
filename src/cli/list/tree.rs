//! What renders what, with versions and counts.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::Arc;

use diff::show::{counted, json_text, printable, title};
use engine::{Output, Session};
use k8s::Identity;
use serde::Serialize;

use crate::cli::{Failed, Reporter, rendering};

#[derive(Serialize)]
pub struct Cluster {
    /// `None` for an input that was typed.
    name: Option<String>,
    roots: Vec<Branch>,
}

/// One owner, masked.
#[derive(Serialize)]
struct Branch {
    #[serde(skip)]
    title: String,
    kind: String,
    namespace: String,
    name: String,
    versions: Vec<String>,
    /// The cluster that it deploys to, if that is another.
    destination: Option<String>,
    /// `None` if it has failed.
    objects: Option<usize>,
    renders: Vec<Branch>,
}

/// Gives whether nothing has failed.
pub fn add(
    name: Option<String>,
    session: &Arc<Session>,
    reporter: &Reporter,
    clusters: &mut Vec<Cluster>,
) -> Result<bool, Failed> {
    let results = rendering::render(session, reporter)?;
    let counts = rendering::for_each(&results, |output| {
        Ok(results.read(output, manifest::nodes)?.len())
    });
    rendering::report(&results, &counts, reporter);
    let mut reporter = reporter.knowing(session, &[&results]);
    results.add_flows(&Vec::from_iter(&results.outputs), &mut reporter.redactor);
    let masked = |text: &str| reporter.redactor.message(text, None);
    let branch = |(output, count): (&Output, &base::Result<usize>)| {
        let id = reporter.redactor.identity(output.owner());
        Some(Branch {
            title: title(&id),
            kind: id.kind,
            namespace: id.namespace,
            name: id.name,
            versions: output
                .versions()
                .iter()
                .map(|version| masked(version))
                .collect(),
            destination: output.destination().map(masked),
            objects: count.as_ref().ok().copied(),
            renders: Vec::new(),
        })
    };
    let mut branches: Vec<_> = results.outputs.iter().zip(&counts).map(branch).collect();
    let mut children = vec![Vec::new(); branches.len()];
    let mut tops = Vec::new();
    for (place, parent) in parents(&results.outputs).into_iter().enumerate() {
        parent
            .map_or(&mut tops, |parent| &mut children[parent])
            .push(place);
    }
    // Owners that print each other in a ring have no top, so they come last.
    tops.extend(0..branches.len());
    let roots = tops
        .into_iter()
        .filter_map(|place| take(place, &children, &mut branches));
    clusters.push(Cluster {
        name,
        roots: roots.collect(),
    });
    Ok(counts.iter().all(Result::is_ok))
}

/// For each output, the place of the one that prints its owner.
fn parents(outputs: &[Output]) -> Vec<Option<usize>> {
    let places: HashMap<&Identity, usize> = outputs.iter().map(Output::owner).zip(0..).collect();
    let parent = |output: &Output| {
        let mut makers = output
            .makers
            .iter()
            .filter(|maker| *maker != output.owner());
        makers.find_map(|maker| places.get(maker).copied())
    };
    outputs.iter().map(parent).collect()
}

fn take(place: usize, children: &[Vec<usize>], branches: &mut [Option<Branch>]) -> Option<Branch> {
    let mut branch = branches[place].take()?;
    branch.renders = children[place]
        .iter()
        .filter_map(|&child| take(child, children, branches))
        .collect();
    Some(branch)
}

pub fn text(clusters: &[Cluster]) -> String {
    let mut out = String::new();
    for cluster in clusters {
        match &cluster.name {
            Some(name) => {
                let _infallible = writeln!(out, "cluster {name}");
                write_branches(&cluster.roots, "", &mut out);
            }
            None => {
                for root in &cluster.roots {
                    root.write("", "", &mut out);
                }
            }
        }
    }
    out
}

pub fn json(clusters: &[Cluster]) -> String {
    json_text(&serde_json::json!({"clusters": clusters}))
}

fn write_branches(branches: &[Branch], indent: &str, out: &mut String) {
    for (place, branch) in branches.iter().enumerate() {
        let (own, inner) = if place + 1 == branches.len() {
            ("└─ ", "   ")
        } else {
            ("├─ ", "│  ")
        };
        branch.write(&format!("{indent}{own}"), &format!("{indent}{inner}"), out);
    }
}

impl Branch {
    fn write(&self, start: &str, indent: &str, out: &mut String) {
        let mut facts = self.versions.clone();
        facts.push(match self.objects {
            None => "failed".into(),
            Some(count) => counted(count, "object"),
        });
        facts.extend(self.destination.iter().map(|name| format!("to {name}")));
        let line = printable(&format!("{} ({})", self.title, facts.join(", ")));
        let _infallible = writeln!(out, "{start}{line}");
        write_branches(&self.renders, indent, out);
    }
}
