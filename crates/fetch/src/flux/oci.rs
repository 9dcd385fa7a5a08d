//! An OCIRepository.

use base::{Result, bail};
use go::regexp::Regexp;
use k8s::ImageName;
use signatures::Policy;

use super::{Fetched, Flux};
use crate::pins::{Kind, Pin, Request};
use crate::registry::{Descriptor, Registry};
use crate::snapshot::{Member, Snapshot};
use crate::{archive, chart, image, index};

pub struct OciArtifact<'a> {
    pub url: &'a str,
    pub reference: OciRef<'a>,
    /// That of the wanted layer. If empty, the first is taken.
    pub media_type: &'a str,
    /// Whether it must have exactly one layer that is an archive. If that is a chart, it loses its top folder.
    pub has_one_archive: bool,
}

#[derive(Clone, Copy)]
pub enum OciRef<'a> {
    Digest(&'a str),
    Semver { range: &'a str, filter: &'a str },
    Tag(&'a str),
}

impl Flux<'_> {
    /// As in Flux, the layer's links are skipped.
    pub fn oci(self, artifact: &OciArtifact, policy: Option<&Policy>) -> Result<Fetched> {
        let name = crate::login::without_scheme(artifact.url)?;
        let ImageName {
            repository,
            tag: None,
            digest: None,
        } = ImageName::parse(name)?
        else {
            bail!("its URL may have no tag or digest, which go in `ref`");
        };
        let registry = Registry {
            session: self.0,
            repository: &repository,
        };
        // A tag cannot hold `+`, so Helm writes `_`.
        let is_chart = artifact.media_type == chart::LAYER_TYPES[0];
        let wanted = match artifact.reference {
            OciRef::Digest(digest) => {
                ImageName::parse(&format!("{name}@{digest}")).map(|_| format!("digest {digest}"))?
            }
            OciRef::Tag(tag) => {
                ImageName::parse(&format!("{name}:{tag}")).map(|_| format!("tag {tag}"))?
            }
            OciRef::Semver { range, filter } => {
                let of_chart = if is_chart { " of a chart" } else { "" };
                format!(
                    "semver {range}{of_chart}{}{filter}",
                    if filter.is_empty() { "" } else { " matching " }
                )
            }
        };
        let ask = || match artifact.reference {
            OciRef::Digest(digest) => Ok(Pin::to(digest)),
            OciRef::Tag(tag) => registry.digest_of_tag(tag).map(Pin::to),
            OciRef::Semver { range, filter } => highest_tag(registry, range, filter, is_chart),
        };
        let known = matches!(artifact.reference, OciRef::Digest(_))
            .then(ask)
            .transpose()?;
        let request = Request::new(Kind::OciRepository, &format!("oci://{repository}"), wanted);
        let Pin {
            digest, version, ..
        } = self.0.pin(request, known, ask)?;
        policy
            .map(|policy| registry.verify(&digest, policy))
            .transpose()?;

        let layer = choose_layer(
            image::content_manifest(registry, &digest)?
                .layers
                .unwrap_or_default(),
            artifact,
        )?;
        let loses_top = artifact.has_one_archive && layer.media_type == chart::LAYER_TYPES[0];
        let mut snapshot = Snapshot::default();
        archive::untar(
            &registry.blob(&layer.digest)?,
            &mut snapshot,
            |snapshot, path, member| match (member, path.split_once('/')) {
                (Member::Link(_), _) if !artifact.has_one_archive => Ok(()),
                (member, Some((_, inner))) if loses_top => snapshot.add(inner, member),
                (member, _) => snapshot.add(path, member),
            },
        )?;
        let revision = match (artifact.reference, version.as_deref()) {
            (OciRef::Tag(tag), _) | (_, Some(tag)) => format!("{tag}@{digest}"),
            _ => digest,
        };
        Ok(Fetched {
            tree: snapshot.into_whole_tree()?,
            revision,
        })
    }
}

fn choose_layer(mut layers: Vec<Descriptor>, artifact: &OciArtifact) -> Result<Descriptor> {
    let wanted = artifact.media_type;
    if artifact.has_one_archive {
        layers.retain(|layer| {
            layer.media_type.ends_with("tar+gzip") || layer.media_type.ends_with(".tar")
        });
        if layers.len() != 1 {
            bail!(
                "it must have one layer that is a tar archive, and has {}",
                layers.len()
            );
        }
    }
    let mut layers = layers.into_iter();
    match layers.find(|layer| wanted.is_empty() || layer.media_type == wanted) {
        Some(layer) => Ok(layer),
        None if wanted.is_empty() => bail!("it has no layer"),
        None => bail!("it has no layer of the type {wanted}"),
    }
}

fn highest_tag(registry: Registry, range: &str, filter: &str, is_chart: bool) -> Result<Pin> {
    let filter =
        Regexp::new(filter).map_err(|cause| format!("`semverFilter` is not valid: {cause}"))?;
    let tags = registry
        .tags()?
        .into_iter()
        .filter(|tag| filter.is_match(tag.as_bytes()));
    let tags: Vec<_> = tags
        .map(|tag| {
            (
                if is_chart {
                    tag.replace('_', "+")
                } else {
                    tag.clone()
                },
                tag,
            )
        })
        .collect();
    let tag = index::highest(
        tags.iter().map(|(version, tag)| (version.as_str(), tag)),
        range,
        |_| (),
    )?;
    Ok(Pin {
        version: Some(tag.clone()),
        ..Pin::to(registry.digest_of_tag(tag)?)
    })
}
