//! The kinds that Argo CD does not manage.

use base::Result;
use k8s::Identity;
use serde::Deserialize;

use crate::settings::Settings;
use crate::{Version, globs};

const EXCLUSIONS: &str = "resource.exclusions";
const FIRST_WITH_STOCK_EXCLUSIONS: Version = Version(3, 0);

/// The filters that apply to one cluster.
pub struct Exclusions {
    excluded: Vec<Filter>,
    /// If there is any, all other kinds are excluded.
    included: Vec<Filter>,
    /// Whether those of the stock install may apply, since the run has no argocd-cm.
    may_be_stock: bool,
}

/// An empty list stands for all.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Filter {
    api_groups: Vec<String>,
    kinds: Vec<String>,
    clusters: Vec<String>,
}

impl Exclusions {
    pub fn read(settings: &Settings, server: &str) -> Result<Self> {
        let for_server = |key| -> Result<_> {
            let mut filters: Vec<Filter> = settings.read(key)?;
            filters.retain(|filter| fits_any(&filter.clusters, server));
            Ok(filters)
        };
        let is_unknown = !settings.are_known && settings.get(EXCLUSIONS).is_none();
        Ok(Self {
            excluded: for_server(EXCLUSIONS)?,
            included: for_server("resource.inclusions")?,
            may_be_stock: is_unknown && settings.version >= FIRST_WITH_STOCK_EXCLUSIONS,
        })
    }

    pub fn hold(&self, id: &Identity) -> bool {
        let is_always_excluded = matches!(
            (id.group.as_str(), id.kind.as_str()),
            ("events.k8s.io" | "metrics.k8s.io", _)
                | ("", "Event")
                | ("coordination.k8s.io", "Lease")
        );
        let fits = |filter: &Filter| {
            fits_any(&filter.api_groups, &id.group) && fits_any(&filter.kinds, &id.kind)
        };
        is_always_excluded
            || self.excluded.iter().any(fits)
            || !self.included.is_empty() && !self.included.iter().any(fits)
    }

    /// Of the kinds that the stock install excludes, these are the ones that people write themselves.
    pub fn may_hold(&self, id: &Identity) -> bool {
        self.may_be_stock
            && matches!(
                (id.group.as_str(), id.kind.as_str()),
                ("", "Endpoints") | ("discovery.k8s.io", "EndpointSlice")
            )
    }
}

fn fits_any(patterns: &[String], text: &str) -> bool {
    patterns.is_empty() || patterns.iter().any(|pattern| globs::matches(pattern, text))
}
