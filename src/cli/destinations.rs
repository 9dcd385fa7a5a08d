//! Chooses among the clusters that the objects of one run deploy to.

use std::collections::BTreeSet;

use base::{Diagnostic, Result};
use engine::{Output, Results};

use super::targets::{Targets, needs_one_cluster, no_such_cluster};

/// The cluster that the input itself is in, where the checkout gives it no name. Argo CD calls it so.
const HOME: &str = "in-cluster";

/// Keeps the outputs for the clusters that `--cluster` names, and each failure. Gives a warning, if there is one.
pub fn choose(
    results: &mut Results,
    targets: &Targets,
    is_one_stream: bool,
) -> Result<Option<Diagnostic>> {
    let target = &targets.all[0];
    let home = target.name.as_deref().unwrap_or(HOME);
    let name_of = |output: &Output| output.destination().unwrap_or(home).to_owned();
    let rendered = results
        .outputs
        .iter()
        .filter(|output| output.result().is_ok());
    let names = Vec::from_iter(rendered.map(name_of).collect::<BTreeSet<_>>());
    if let Some(unknown) = targets
        .destinations
        .iter()
        .find(|name| !names.contains(name))
    {
        return Err(no_such_cluster(unknown, &names));
    }
    let is_home_named = is_one_stream && names.len() > 1 && !target.input.clusters.is_empty();
    let chosen = match &targets.destinations[..] {
        [] if is_home_named => vec![home.to_owned()],
        [] => names,
        named => named.to_vec(),
    };
    results
        .outputs
        .retain(|output| output.result().is_err() || chosen.contains(&name_of(output)));
    if chosen.len() <= 1 || !is_one_stream {
        return Ok(None);
    } else if target.name.is_some() || !targets.destinations.is_empty() {
        return Err(needs_one_cluster("one stream is for one cluster", &chosen)
            .with_note("`--output-dir` writes them all"));
    }
    let warning = Diagnostic::listing(
        "do not apply this output as a whole, since it is for several clusters",
        chosen,
    );
    Ok(Some(
        warning.with_help("`--cluster NAME` prints the objects of one"),
    ))
}
