//! The flags that say which release of a controller the cluster runs.

use clap::{Args, ValueEnum};
use stage::HelmVersion;

use crate::inputs::{Controller, FluxVersion, Gate};

#[derive(Args, Clone)]
#[command(next_help_heading = "Cluster")]
pub struct ControllerFlags {
    /// The Helm that the controller embeds [default: 4, or 3 with Flux 2.7]
    #[arg(long, value_name = "MAJOR")]
    helm_version: Option<Helm>,
    /// The release of Flux whose defaults apply
    #[arg(long, value_name = "VERSION", default_value = "2.8")]
    flux_version: FluxVersion,
    /// The feature gates of Flux's controllers
    #[arg(long, value_name = "NAME=BOOL,...", value_delimiter = ',')]
    feature_gates: Vec<Gate>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Helm {
    #[value(name = "3")]
    Three,
    #[value(name = "4")]
    Four,
}

impl ControllerFlags {
    pub fn flux(&self) -> Controller {
        Controller {
            version: self.flux_version,
            gates: self.feature_gates.clone(),
        }
    }

    pub fn helm_version(&self) -> HelmVersion {
        match self.helm_version {
            Some(Helm::Three) => HelmVersion::Three,
            Some(Helm::Four) => HelmVersion::Four,
            None => self.flux().helm_version(),
        }
    }
}
