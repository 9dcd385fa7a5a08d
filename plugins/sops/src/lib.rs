//! The `sops` stage, and the decryption of what sops 3.13 writes.
//!
//! Each of the [`formats`] reads a file into a [`tree`]. Its [`metadata`] holds the data key, which
//! one of the [`keys`] opens, and with that [`decrypt`] turns the leaves into plaintext. The user's own keys
//! may need the [`agent`].
//!
//! Invariants: nothing is released until the MAC matches, except as [`flux`] does it, and no message holds a value.

mod agent;
mod decrypt;
mod flux;
mod formats;
mod input_files;
mod key_sources;
mod keys;
mod metadata;
mod shamir;
mod stand_in;
mod stream;
mod tree;

use std::cell::LazyCell;

use base::{At, Diagnostic, Result, Secrecy, Span};
use schemars::JsonSchema;
use serde::Deserialize;
use stage::{Context, File, FileSet, Found, RelPath, Stage, Tree};
use yaml::{Node, Spanned};

use decrypt::Mac;
pub use flux::FluxDecryption;
use formats::Format;
pub use input_files::InputDecryptor;
use key_sources::{KeyFilter, stage_keyring};
use keys::{Keyring, Method};

const MARK: &str = ".sops.";

pub struct Sops {
    method: Method,
    secret: Option<Spanned<String>>,
    paths: Vec<Spanned<String>>,
    span: Span,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Fields {
    age: Option<Keys>,
    pgp: Option<Keys>,
    paths: Vec<Spanned<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Keys {
    private_keys_secret_ref: Option<Reference>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Reference {
    name: Spanned<String>,
}

impl Sops {
    pub fn from_app(node: &Node) -> Result<Self> {
        let Fields { age, pgp, paths } = yaml::from_node(node)?;
        let chosen = pgp
            .map(|keys| (Method::Pgp, keys))
            .or(age.map(|keys| (Method::Age, keys)));
        let (method, keys) = chosen
            .ok_or("the `sops` stage needs `age` or `pgp`")
            .at(&node.span)?;
        let secret = keys.private_keys_secret_ref.map(|reference| reference.name);
        Ok(Self {
            method,
            secret,
            paths,
            span: node.span.clone(),
        })
    }

    pub fn key_secret(&self) -> Option<&str> {
        self.secret.as_ref().map(|name| name.as_str())
    }

    fn encrypted_files(&self, files: &FileSet) -> Result<Vec<(RelPath, File)>> {
        if self.paths.is_empty() {
            return encrypted_at(".", files);
        }
        let paths = self.paths.iter().filter(|path| path.value != "-");
        Ok(paths
            .map(|path| encrypted_at(path, files).at(&path.span))
            .collect::<Result<Vec<_>>>()?
            .concat())
    }
}

impl Stage for Sops {
    fn run(&self, mut files: FileSet, cx: &Context) -> Result<FileSet> {
        let keyring = LazyCell::new(|| {
            let unnamed =
                Diagnostic::new("the stage has no `privateKeysSecretRef`").at(self.span.clone());
            stage_keyring(
                self.secret.as_ref().ok_or(unnamed),
                KeyFilter::Method(self.method),
                cx,
            )
        });
        let keys = || keyring.as_ref().map_err(Clone::clone);
        match (
            self.paths.iter().find(|path| path.value == "-"),
            &mut files.stream,
        ) {
            (Some(_), Some(parts)) => stream::decrypt(parts, &keys, &**cx.world)?,
            (Some(dash), None) => drop(files.named_stream().at(&dash.span)?),
            (None, None) => {}
            (None, Some(_)) => {
                return Err(Diagnostic::new(
                    "this `sops` stage would throw away the output of the stage before",
                )
                .at(self.span.clone())
                .with_help("make it the first stage, or name `-` among its `paths`"));
            }
        }
        for (path, file) in self.encrypted_files(&files)? {
            replace(&mut files.root, path, &file, &keys, cx)?;
        }
        Ok(files)
    }

    fn paths(&self, _: &FileSet) -> Vec<&str> {
        stage::paths_or(&self.paths, ".")
    }
}

/// Gives the keys, once a file turns out to need them.
type LazyKeys<'a> = &'a dyn Fn() -> Result<&'a Keyring>;

/// In a folder only YAML counts, as in kapp-controller. A file that is named itself may have any format.
fn encrypted_at(path: &str, files: &FileSet) -> Result<Vec<(RelPath, File)>> {
    let path = RelPath::new(path)?;
    match files.files_at(&path)? {
        Found::File(file) => Ok(split_name(path.as_str())
            .map(|_| (path.clone(), file))
            .into_iter()
            .collect()),
        Found::Folder(found) => {
            let is_yaml = |inner: &str| {
                split_name(inner).is_some_and(|(_, format)| Format::of(format) == Format::Yaml)
            };
            let wanted = found.into_iter().filter(|(inner, _)| is_yaml(inner));
            wanted
                .map(|(inner, file)| Ok((path.join(&inner)?, file)))
                .collect()
        }
    }
}

/// What stands before `.sops.`, and the extension after it.
fn split_name(path: &str) -> Option<(&str, &str)> {
    path.rsplit_once(MARK)
        .filter(|(_, extension)| !extension.contains(['/', '.']))
}

/// `x.yml` takes the place of `x.sops.yml`, in memory.
fn replace(
    root: &mut Tree,
    path: RelPath,
    file: &File,
    keys: LazyKeys,
    cx: &Context,
) -> Result<()> {
    let Some((stem, extension)) = split_name(path.as_str()) else {
        return Ok(());
    };
    let (format, source) = (Format::of(extension), file.text()?);
    let plain =
        decrypt::file(&source, [format; 2], Mac::Checked, keys, &**cx.world).map_err(|error| {
            let is_rules_file = stem.is_empty() || stem.ends_with('/');
            error.with_optional_help(
                is_rules_file
                    .then(|| "this looks like sops's rules; choose `paths` that avoid it".into()),
            )
        })?;
    if format == Format::Yaml && starts_with_data_values(&plain) {
        let message = format!(
            "sops has dropped the `---` after `#@data/values` in `{}`, and ytt needs it",
            file.name
        );
        cx.warn(
            Diagnostic::new(message)
                .with_help("encrypt plain values, and name the file in `valuesFrom.path`"),
        );
    }
    let plain = File::in_memory(stage::names::decrypted(&file.name), plain, Secrecy::Secret);
    let plain_path = RelPath::new(&format!("{stem}.{extension}"))?;
    root.remove(path);
    root.insert(plain_path, plain);
    Ok(())
}

fn starts_with_data_values(text: &[u8]) -> bool {
    let mut comments = text
        .split(|&byte| byte == b'\n')
        .take_while(|line| line.starts_with(b"#"));
    comments.any(|line| line.starts_with(b"#@data/values"))
}
