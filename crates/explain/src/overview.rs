//! A pipeline: its sources, and what each stage read and gave.

use std::fmt;

use redact::Redactor;
use serde::Serialize;

use crate::shown::Named;
use crate::{StageLabel, Trace, text};

#[derive(Serialize)]
pub struct Overview {
    input: Named,
    sources: Vec<Fetched>,
    stages: Vec<StageRun>,
}

#[derive(Serialize)]
pub struct Fetched {
    pub source: String,
    pub revision: Option<String>,
    /// The folder that it fills, unless that is the root.
    pub path: Option<String>,
}

#[derive(Serialize)]
struct StageRun {
    #[serde(flatten)]
    label: StageLabel,
    inputs: Vec<String>,
    values: Vec<String>,
    milliseconds: f64,
    /// In the stream after it. `None` if there is no stream, or it is not YAML.
    objects: Option<usize>,
}

pub fn overview(trace: &Trace, mut sources: Vec<Fetched>, redactor: &Redactor) -> Overview {
    for fetched in &mut sources {
        fetched.source = redactor.text(&fetched.source);
    }
    let stages = trace.stages.iter().map(|stage| {
        let nodes = stage
            .output
            .as_ref()
            .and_then(|output| manifest::nodes(output).ok());
        StageRun {
            label: stage.label,
            inputs: stage.inputs.clone(),
            values: stage.values.clone(),
            milliseconds: stage.time.as_micros() as f64 / 1000.0,
            objects: nodes.map(|nodes| nodes.len()),
        }
    });
    Overview {
        input: Named::new(&trace.owner, redactor),
        sources,
        stages: stages.collect(),
    }
}

impl fmt::Display for Overview {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        text::line(f, &self.input.to_string())?;
        for Fetched {
            source,
            revision,
            path,
        } in &self.sources
        {
            let revision = revision
                .as_ref()
                .map(|revision| format!(" at {revision}"))
                .unwrap_or_default();
            let path = path
                .as_ref()
                .map(|path| format!(", into {path}"))
                .unwrap_or_default();
            text::line(f, &format!("  source: {source}{revision}{path}"))?;
        }
        for StageRun {
            label,
            inputs,
            values,
            milliseconds,
            objects,
        } in &self.stages
        {
            let objects = objects
                .map(|count| diff::show::counted(count, "object") + ", ")
                .unwrap_or_default();
            text::line(f, &format!("  {label}: {objects}{milliseconds:.1} ms"))?;
            let input = |name: &String| {
                [
                    "reads".into(),
                    if name == "-" {
                        "the stream".into()
                    } else {
                        name.clone()
                    },
                ]
            };
            let rows = inputs
                .iter()
                .map(input)
                .chain(values.iter().map(|name| ["values".into(), name.clone()]));
            text::table(f, "    ", &rows.collect::<Vec<_>>())?;
        }
        Ok(())
    }
}
