//! Whether a release serves a kind under a version, and what to use if it does not.

use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashMap;

use crate::fault::Rule;
use crate::field::Field;
use crate::types;

/// A `GROUP/VERSION`, with the releases that serve it by default.
type Served = (&'static str, Range<u64>);

/// By built-in kind.
static VERSIONS: LazyLock<HashMap<&str, Vec<Served>>> = LazyLock::new(|| {
    let mut versions = HashMap::<_, Vec<_>>::default();
    for (api_version, kind, releases) in k8s::built_in_kinds() {
        versions
            .entry(kind)
            .or_default()
            .push((api_version, releases));
    }
    versions
});

const ENDPOINTS_DEPRECATED_IN: u64 = 33;

#[derive(Clone, Copy)]
pub(crate) struct Api<'a> {
    pub api_version: &'a str,
    pub group: &'a str,
    pub version: &'a str,
    pub kind: &'a str,
}

impl<'a> Api<'a> {
    pub fn new(api_version: &'a str, kind: &'a str) -> Self {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Self {
            api_version,
            group,
            version,
            kind,
        }
    }

    /// `None` if the group is not built in.
    pub fn is_namespaced(self) -> Option<bool> {
        k8s::is_namespaced_built_in(&k8s::Identity::new(self.api_version, self.kind, "", ""))
    }

    /// Whether some release has this kind in this group.
    pub fn is_built_in(self) -> bool {
        let mut versions = self.versions().iter();
        versions.any(|(api_version, _)| Api::new(api_version, "").group == self.group)
    }

    /// A definition's group has a dot in it. One without is taken for a slip only if the kind is built in, since
    /// programs keep their settings in such files too.
    pub fn may_be_custom(self) -> bool {
        let is_slip = !self.group.contains('.') && !self.versions().is_empty();
        !self.kind.is_empty() && !is_slip && self.is_namespaced().is_none()
    }

    fn versions(self) -> &'static [Served] {
        VERSIONS.get(self.kind).map_or(&[], Vec::as_slice)
    }

    fn is_stable(self) -> bool {
        !self.version.contains("alpha") && !self.version.contains("beta")
    }

    /// The version of this kind that the release serves and that will last longest.
    fn successor(self, release: u64) -> Option<&'static str> {
        let served = self
            .versions()
            .iter()
            .filter(|(_, releases)| releases.contains(&release));
        let best = served.max_by_key(|(name, releases)| {
            (
                releases.end,
                Api::new(name, "").group == self.group,
                releases.start,
            )
        });
        best.map(|(api_version, _)| *api_version)
            .filter(|found| *found != self.api_version)
    }
}

/// Reports a kind that is not served, and warns of one that will not be.
pub(crate) fn is_served(api: Api, object: Field) -> bool {
    let release = object.release();
    let field = object.get("apiVersion").required();
    if !object.get("kind").required().is_filled() || !field.is_filled() {
        return false;
    }
    if api.versions().is_empty() {
        report_unknown_kind(api, object);
        return false;
    }
    let kind = api.kind;
    let own = api
        .versions()
        .iter()
        .find(|(api_version, _)| *api_version == api.api_version);
    let mut help = api
        .successor(release)
        .map(|successor| format!("use `{successor}`"));
    if kind == "PodSecurityPolicy" {
        help =
            Some("it has no successor: label namespaces for Pod Security Admission instead".into());
    }
    let (complaint, is_error) = match own {
        Some((_, releases)) if releases.contains(&release) => {
            warn_if_deprecated(api, field, releases.end, help);
            return true;
        }
        Some((_, releases)) if release < releases.start => (
            format!(
                "names a version of {kind} that is served only from Kubernetes 1.{}",
                releases.start
            ),
            true,
        ),
        Some((_, releases)) => (
            format!(
                "names a version of {kind} that was removed in Kubernetes 1.{}",
                releases.end
            ),
            true,
        ),
        None if may_be_switched_on(api) => (
            format!(
                "names a version of {kind} that Kubernetes 1.{release} does not serve by default"
            ),
            false,
        ),
        None => (
            format!("names no version of {kind} that Kubernetes 1.{release} serves"),
            true,
        ),
    };
    field
        .report(Rule::UnservedApi, &complaint)
        .error_if(is_error)
        .help(help)
        .send();
    false
}

/// A cluster's owner can switch on the alpha and beta versions of a young kind.
fn may_be_switched_on(api: Api) -> bool {
    let is_young = api
        .versions()
        .iter()
        .all(|(_, releases)| releases.start > 21);
    is_young && api.is_built_in() && !api.is_stable()
}

fn warn_if_deprecated(api: Api, field: Field, removed_in: u64, help: Option<String>) {
    let kind = api.kind;
    if removed_in != u64::MAX {
        let complaint =
            format!("names a version of {kind} that is removed in Kubernetes 1.{removed_in}");
        field
            .report(Rule::DeprecatedApi, &complaint)
            .error_if(false)
            .help(help)
            .send();
    } else if kind == "Endpoints" && field.release() >= ENDPOINTS_DEPRECATED_IN {
        let complaint = format!("is deprecated since Kubernetes 1.{ENDPOINTS_DEPRECATED_IN}");
        let report = field
            .parent()
            .get("kind")
            .report(Rule::DeprecatedApi, &complaint);
        report
            .error_if(false)
            .help("use an EndpointSlice of `discovery.k8s.io/v1`".to_owned())
            .send();
    }
}

fn report_unknown_kind(api: Api, object: Field) {
    let release = object.release();
    let near = base::nearest(api.kind, VERSIONS.keys());
    let is_slip = near.is_some_and(|near| crate::shape::is_slip(api.kind, near));
    let is_known_release = release <= *types::releases().end();
    let complaint =
        format!("names no kind that Kubernetes 1.{release} serves by default in that group");
    let report = object.get("kind").report(Rule::UnservedApi, &complaint);
    let help = near.map(|near| format!("did you mean `{near}`?"));
    report
        .error_if(is_slip || api.is_stable() && is_known_release)
        .help(help)
        .send();
}
