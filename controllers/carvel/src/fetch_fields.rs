//! The fields of one entry of an App's `spec.fetch`.

use base::{At, Diagnostic, Result, Span};
use k8s::{Identity, SemverField};
use schemars::JsonSchema;
use serde::Deserialize;
use stage::{Image, Inline, Location, RelPath, Remote, Wanted};
use yaml::Spanned;

pub const USE_SOURCE: &str = "`--source DIR` takes a folder for what the App would fetch";

pub enum Content {
    Inline(Inline, Span),
    Remote(Remote, Span),
}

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

impl Entry {
    pub fn into_content(self, namespace: &str) -> Result<Content> {
        let remote = |span: &Span,
                      location: Result<Location>,
                      sub_path: &str,
                      secret: &Option<SecretRef>| {
            let secret = secret
                .as_ref()
                .map(|secret| Identity::new("v1", "Secret", namespace, &secret.name));
            let location = location.at(span)?;
            let sub_path = RelPath::new(sub_path).at(span)?;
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
        let repository = required(&self.repository.url, "`repository.url`")?;
        let name = required(&self.name, "`name`")?;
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
