//! What content may not grant itself. Each setting is taken whole from the first place that has it: the flags, the
//! `APPTEMPLATE_*` variables, and the user's `config.yaml`.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use base::{At, Diagnostic, Result, Secrecy, Source, bail};
use clap::Args;
use etcetera::BaseStrategy;
use fetch::Mirror;
use serde::Deserialize;
use yaml::Spanned;

#[derive(Args, Clone, Default)]
pub struct Grants {
    /// Allow `exec` stages to run programs
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", help_heading = "Secrets and trust")]
    pub allow_exec: Option<bool>,
    /// Allow the rendered files to read this folder, although it is outside their checkout
    #[arg(long, value_name = "DIR", help_heading = "Secrets and trust")]
    pub allow_read: Vec<PathBuf>,
    /// Fetch sources and images whose address starts with FROM from the mirror TO
    #[arg(long = "mirror", value_name = "FROM=TO", help_heading = "Network")]
    pub mirrors: Vec<Mirror>,
    /// Trust the certificate authorities in this PEM file too
    #[arg(long = "ca-file", value_name = "FILE", help_heading = "Network")]
    pub ca_files: Vec<PathBuf>,
    /// Allow this registry or git server to be reached without TLS
    #[arg(long, value_name = "HOST", help_heading = "Network")]
    pub plain_http: Vec<String>,
}

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct ConfigFile {
    allow_exec: Option<bool>,
    allow_read: Vec<String>,
    mirrors: BTreeMap<String, Spanned<String>>,
    ca_files: Vec<String>,
    plain_http: Vec<String>,
}

impl Grants {
    /// Fills in what the flags do not say. `inputs` are the paths of what is rendered.
    pub fn complete(&mut self, inputs: &[PathBuf]) -> Result<()> {
        self.fill_from(Self::of_variables()?);
        if let Some(folder) = config_folder() {
            self.fill_from(Self::of_file(&folder, inputs)?);
        }
        Ok(())
    }

    fn fill_from(&mut self, other: Self) {
        fn fill<T>(own: &mut Vec<T>, other: Vec<T>) {
            if own.is_empty() {
                *own = other;
            }
        }
        self.allow_exec = self.allow_exec.or(other.allow_exec);
        fill(&mut self.allow_read, other.allow_read);
        fill(&mut self.mirrors, other.mirrors);
        fill(&mut self.ca_files, other.ca_files);
        fill(&mut self.plain_http, other.plain_http);
    }

    fn of_variables() -> Result<Self> {
        let allow_exec = match variable("APPTEMPLATE_ALLOW_EXEC").to_str() {
            Some("") => None,
            Some("true" | "1") => Some(true),
            Some("false" | "0") => Some(false),
            _ => bail!("APPTEMPLATE_ALLOW_EXEC must be `true` or `false`"),
        };
        let mut mirrors = Vec::new();
        for (index, word) in words("APPTEMPLATE_MIRROR").iter().enumerate() {
            let place = |cause| format!("entry {} of APPTEMPLATE_MIRROR: {cause}", index + 1);
            mirrors.push(word.parse().map_err(place)?);
        }
        Ok(Self {
            allow_exec,
            allow_read: paths("APPTEMPLATE_ALLOW_READ"),
            mirrors,
            ca_files: paths("APPTEMPLATE_CA_FILE"),
            plain_http: words("APPTEMPLATE_PLAIN_HTTP"),
        })
    }

    fn of_file(folder: &Path, inputs: &[PathBuf]) -> Result<Self> {
        let path = folder.join("config.yaml");
        let name = path.display().to_string();
        let bytes = match std::fs::read(&path) {
            Ok(bytes) => bytes,
            Err(error) if is_absent(error.kind(), folder) => return Ok(Self::default()),
            Err(error) => bail!("cannot read `{name}`: {error}"),
        };
        check_outside_checkouts(&path, inputs)?;
        let text = Source::decode(name, bytes.into(), Secrecy::Public)?.with_line_feeds();
        let file: ConfigFile = match yaml::parse_first(&text)? {
            Some(root) if !root.is_null() => yaml::from_node(&root)?,
            _ => ConfigFile::default(),
        };
        let mirrors = file.mirrors.iter();
        let mirrors = mirrors.map(|(from, to)| Mirror::new(from, to).at(&to.span));
        // A path that counted from the working directory would let a checkout say what it stands for.
        let from_folder = |paths: &[String]| paths.iter().map(|path| folder.join(path)).collect();
        Ok(Self {
            allow_exec: file.allow_exec,
            allow_read: from_folder(&file.allow_read),
            mirrors: mirrors.collect::<Result<_>>()?,
            ca_files: from_folder(&file.ca_files),
            plain_http: file.plain_http,
        })
    }
}

/// A home that is not absolute would lie in the working directory, which is content.
fn config_folder() -> Option<PathBuf> {
    let folder = etcetera::choose_base_strategy().ok()?.config_dir();
    Some(folder.join("kubectl-apptemplate")).filter(|folder| folder.is_absolute())
}

/// Some CI jobs put the home folder in the checkout, where a pull request could write the file, or a link on the way to it.
fn check_outside_checkouts(file: &Path, inputs: &[PathBuf]) -> Result<()> {
    let way: Vec<_> = file.ancestors().flat_map(Path::canonicalize).collect();
    for input in inputs.iter().flat_map(|input| input.canonicalize()) {
        if let Some(checkout) = vfs::checkout_around(&input)
            && way.iter().any(|step| step.starts_with(checkout))
        {
            let message = format!(
                "`{}` is in the checkout that is rendered, so a pull request could have written it",
                file.display()
            );
            return Err(Diagnostic::new(message).with_help(
                "point XDG_CONFIG_HOME outside the checkout, or give the settings as flags or APPTEMPLATE_* variables",
            ));
        }
    }
    Ok(())
}

/// A container's user often may not enter the folder that HOME names.
fn is_absent(error: ErrorKind, folder: &Path) -> bool {
    error == ErrorKind::NotFound || !folder.is_dir()
}

fn variable(name: &str) -> OsString {
    env::var_os(name).unwrap_or_default()
}

fn words(name: &str) -> Vec<String> {
    let text = variable(name).to_string_lossy().replace(',', " ");
    text.split_whitespace().map(Into::into).collect()
}

/// They are separated as in PATH. An empty one must not stand for the working directory.
fn paths(name: &str) -> Vec<PathBuf> {
    env::split_paths(&variable(name))
        .filter(|path| !path.as_os_str().is_empty())
        .collect()
}
