//! An App's `spec.fetch`: which source lands in which folder of the root.

use std::path::Path;

use base::{At, Diagnostic, Result, Span};
use k8s::{Identity, SemverField};
use schemars::JsonSchema;
use serde::Deserialize;
use stage::{Image, Inline, Location, RelPath, Remote, Tree, Wanted};
use yaml::{Node, Spanned};

use crate::pipeline::{Content, Fetch};

const USE_SOURCE: &str = "`--source DIR` takes a folder for what the App would fetch";
const LOCAL_FETCH: &str = "kctrl.carvel.dev/local-fetch-";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Entry {
    inline: Option<Spanned<Inline>>,
    git: Option<Spanned<Git>>,
    http: Option<Spanned<Http>>,
    image: Option<Spanned<PlainImage>>,
    imgpkg_bundle: Option<Spanned<Bundle>>,
    helm_chart: Option<Spanned<Chart>>,
    #[serde(rename = "path")]
    _path: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SecretRef {
    name: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Git {
    url: String,
    r#ref: String,
    ref_selection: Option<SemverField>,
    secret_ref: Option<SecretRef>,
    sub_path: String,
    lfs_skip_smudge: bool,
    /// A password is always sent unasked.
    #[serde(rename = "forceHTTPBasicAuth")]
    _force_http_basic_auth: bool,
    /// Any commit is fetched alone, however old.
    #[serde(rename = "depth")]
    _depth: Option<u64>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Http {
    url: String,
    sha256: String,
    secret_ref: Option<SecretRef>,
    sub_path: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct PlainImage {
    url: String,
    tag_selection: Option<SemverField>,
    secret_ref: Option<SecretRef>,
    sub_path: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Bundle {
    image: String,
    tag_selection: Option<SemverField>,
    secret_ref: Option<SecretRef>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Chart {
    name: String,
    version: String,
    repository: ChartRepository,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct ChartRepository {
    url: String,
    secret_ref: Option<SecretRef>,
}

/// A single entry without a `path` is the root. Otherwise each lands in its `path`, or under its number.
/// `local` holds the annotations that put folders in the place of entries.
pub fn lower(
    entries: &[Node],
    spec: &Span,
    namespace: &str,
    local: &[&Node],
    open: &dyn Fn(&Path) -> Result<Tree>,
) -> Result<Fetch> {
    if entries.is_empty() {
        return Err(Diagnostic::new("the App has nothing in `spec.fetch`")
            .at(spec.clone())
            .with_help(USE_SOURCE));
    }
    let mut sources: Vec<(RelPath, Content)> = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let content = match local
            .iter()
            .find_map(|annotations| annotations.get(&format!("{LOCAL_FETCH}{index}")))
        {
            Some(folder) => Content::Folder(
                open(Path::new(&yaml::from_node::<String>(folder)?)).at(&folder.span)?,
            ),
            None => yaml::from_node::<Entry>(entry)?
                .into_content(namespace)
                .at(&entry.span)?,
        };
        let path = entry
            .get("path")
            .map(yaml::from_node::<Spanned<String>>)
            .transpose()?
            .filter(|path| !path.is_empty());
        let span = path.as_ref().map_or(&entry.span, |path| &path.span);
        let folder = match &path {
            Some(path) => RelPath::new(path).at(span)?,
            None if entries.len() == 1 => RelPath::default(),
            None => RelPath::new(&index.to_string())?,
        };
        if path.is_some() && folder.is_root() {
            return Err("a source's `path` cannot be the root").at(span);
        } else if let Some((other, _)) = sources.iter().find(|(other, _)| other.overlaps(&folder)) {
            return Err(format!("the paths `{other}` and `{folder}` overlap")).at(span);
        }
        sources.push((folder, content));
    }
    Ok(Fetch(sources))
}

impl Entry {
    fn into_content(self, namespace: &str) -> Result<Content> {
        let remote = |span: &Span,
                      location: Result<Location>,
                      sub_path: &str,
                      secret: &Option<SecretRef>| {
            let secret = secret
                .as_ref()
                .map(|secret| Identity::new("v1", "Secret", namespace, &secret.name));
            let (location, sub_path) = (location.at(span)?, RelPath::new(sub_path).at(span)?);
            Ok(Content::Remote(
                Remote {
                    location,
                    sub_path,
                    secret,
                    is_source: true,
                },
                span.clone(),
            ))
        };
        let image = |name, selection: &Option<SemverField>| Image::new(name, selection.as_ref());
        let named = [
            self.inline
                .map(|inline| Ok(Content::Inline(inline.value, inline.span))),
            self.git
                .as_ref()
                .map(|it| remote(&it.span, it.location(), &it.sub_path, &it.secret_ref)),
            self.http
                .as_ref()
                .map(|it| remote(&it.span, it.location(), &it.sub_path, &it.secret_ref)),
            self.image.as_ref().map(|it| {
                remote(
                    &it.span,
                    image(&it.url, &it.tag_selection).map(Location::Image),
                    &it.sub_path,
                    &it.secret_ref,
                )
            }),
            self.imgpkg_bundle.as_ref().map(|it| {
                remote(
                    &it.span,
                    image(&it.image, &it.tag_selection).map(Location::Bundle),
                    "",
                    &it.secret_ref,
                )
            }),
            self.helm_chart
                .as_ref()
                .map(|it| remote(&it.span, it.location(), "", &it.repository.secret_ref)),
        ];
        let mut named = named.into_iter().flatten();
        match (named.next(), named.next()) {
            (Some(content), None) => content,
            (None, _) => Err("this entry of `fetch` names no source".into()),
            _ => Err(Diagnostic::new("an entry of `fetch` holds one source")
                .with_help("start each source with `-`")),
        }
    }
}

fn required(text: &str, field: &str) -> Result<String> {
    if text.is_empty() {
        Err(Diagnostic::new(format!("this source needs {field}")).with_help(USE_SOURCE))
    } else {
        Ok(text.into())
    }
}

impl Git {
    fn location(&self) -> Result<Location> {
        let url = required(&self.url, "`url`")?;
        let reference = match &self.ref_selection {
            Some(field) if self.r#ref.is_empty() => Wanted::Highest(field.semver.clone()),
            _ => Wanted::Named(required(
                &self.r#ref,
                "`ref` or `refSelection`, to say what git should fetch",
            )?),
        };
        Ok(Location::Git {
            url,
            reference,
            skips_lfs: self.lfs_skip_smudge,
        })
    }
}

impl Http {
    fn location(&self) -> Result<Location> {
        Ok(Location::Http {
            url: required(&self.url, "`url`")?,
            sha256: required(&self.sha256, "").ok(),
        })
    }
}

impl Chart {
    fn location(&self) -> Result<Location> {
        let (repository, name) = (
            required(&self.repository.url, "`repository.url`")?,
            required(&self.name, "`name`")?,
        );
        if repository.starts_with("oci://") {
            required(
                &self.version,
                "`version`, since its repository is a registry",
            )?;
        }
        Ok(Location::Chart {
            repository,
            name,
            version: self.version.clone(),
        })
    }
}
