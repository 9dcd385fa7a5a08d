//! What differs between releases of Flux, and with their feature gates.

use std::str::FromStr;

use base::did_you_mean;
use stage::HelmVersion;

const DIGEST_TRACKING_OFF: &str = "DisableChartDigestTracking";
const HELM_3_DEFAULTS: &str = "UseHelm3Defaults";
const STRICT_SUBSTITUTION: &str = "StrictPostBuildSubstitutions";
const DNS_LOOKUPS: &str = "AllowDNSLookups";
/// Those of helm-controller and kustomize-controller that change no object.
const OTHER_GATES: [&str; 16] = [
    "AdditiveCELDependencyCheck",
    "AdoptLegacyReleases",
    "CacheSecretsAndConfigMaps",
    "CancelHealthCheckOnNewRevision",
    "CorrectDrift",
    "DefaultToRetryOnFailure",
    "DetectDrift",
    "DirectSourceFetch",
    "DisableConfigWatchers",
    "DisableFailFastBehavior",
    "DisableStatusPollerCache",
    "ExternalArtifact",
    "GroupChangeLog",
    "MigrateAPIVersion",
    "OOMWatch",
    "ObjectLevelWorkloadIdentity",
];

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum FluxVersion {
    V2_7,
    #[default]
    V2_8,
    V2_9,
}

/// `NAME=true` or `NAME=false`.
#[derive(Clone)]
pub struct Gate(String, bool);

#[derive(Clone, Default)]
pub struct Features {
    pub version: Option<FluxVersion>,
    pub gates: Vec<Gate>,
}

impl FluxVersion {
    /// The release whose defaults are most like that one's.
    pub fn nearest(version: &go::semver::Version) -> Self {
        match version.numbers {
            numbers if numbers < [2, 8, 0] => Self::V2_7,
            [2, 8, _] => Self::V2_8,
            _ => Self::V2_9,
        }
    }
}

impl Gate {
    /// What a pair of `--feature-gates` means to that controller. A controller reads only its own gates.
    pub fn of_controller(controller: &str, pair: &str) -> Option<Result<Self, String>> {
        let owner = match pair.split('=').next()? {
            STRICT_SUBSTITUTION => "kustomize-controller",
            DIGEST_TRACKING_OFF | HELM_3_DEFAULTS | DNS_LOOKUPS => "helm-controller",
            _ => return None,
        };
        (owner == controller).then(|| pair.parse())
    }
}

impl Features {
    fn release(&self) -> FluxVersion {
        self.version.unwrap_or_default()
    }

    fn gate(&self, name: &str) -> Option<bool> {
        self.gates
            .iter()
            .rfind(|gate| gate.0 == name)
            .map(|gate| gate.1)
    }

    pub fn helm_version(&self) -> HelmVersion {
        if self.release() == FluxVersion::V2_7 {
            HelmVersion::Three
        } else {
            HelmVersion::Four
        }
    }

    /// Whether an OCI artifact's digest becomes a part of its chart's version.
    pub fn tracks_digests(&self) -> bool {
        self.gate(DIGEST_TRACKING_OFF) != Some(true)
    }

    pub fn post_renders_hooks(&self) -> bool {
        self.release() >= FluxVersion::V2_9 && self.gate(HELM_3_DEFAULTS) != Some(true)
    }

    pub fn substitutes_strictly(&self) -> bool {
        self.gate(STRICT_SUBSTITUTION)
            .unwrap_or(self.release() >= FluxVersion::V2_9)
    }

    /// Whether other objects in a chart's `crds/` are passed over.
    pub fn applies_only_crds(&self) -> bool {
        self.release() >= FluxVersion::V2_8
    }
}

impl FromStr for Gate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, state) = text.split_once('=').unwrap_or((text, "true"));
        let known = || {
            [
                DIGEST_TRACKING_OFF,
                HELM_3_DEFAULTS,
                STRICT_SUBSTITUTION,
                DNS_LOOKUPS,
            ]
            .into_iter()
            .chain(OTHER_GATES)
        };
        match state.parse() {
            _ if known().all(|gate| gate != name) => {
                let hint = did_you_mean(name, known())
                    .map(|hint| format!("; {hint}"))
                    .unwrap_or_default();
                Err(format!("Flux has no gate `{name}`{hint}"))
            }
            Ok(true) if name == DNS_LOOKUPS => {
                Err("templates cannot look up names in DNS here".into())
            }
            Ok(is_on) => Ok(Self(name.into(), is_on)),
            Err(_) => Err("write NAME=true or NAME=false".into()),
        }
    }
}
