//! Images: their digests for kbld, and their files for the `image` and `imgpkgBundle` sources.

use base::{Diagnostic, Result, Secrecy, Source, bail, parallel_map};
use k8s::{ImageName, Platform};
use serde_json::Value as Json;
use stage::{Image, ImageAnswer, ImageQuery, RelPath, Wanted};
use yaml::Preset;

use crate::pins::{Kind, Pin, Request};
use crate::registry::{Descriptor, Manifest, Registry};
use crate::snapshot::{Member, Snapshot, member_path};
use crate::{CONCURRENCY, Session, archive};

const BUNDLE_LABEL: &str = "dev.carvel.imgpkg.bundle";
const IMAGES_LOCK: &str = ".imgpkg/images.yml";
const WHITEOUT: &str = ".wh.";
/// Whose files are taken from a multi-platform image, as in imgpkg.
const CONTENT_PLATFORM: &str = "linux/amd64";

pub fn resolve(
    session: Session,
    ImageQuery { image, platform }: &ImageQuery,
) -> Result<ImageAnswer> {
    let registry = Registry {
        session,
        repository: &image.repository,
    };
    let Pin {
        digest, version, ..
    } = pin_image(registry, image)?;
    let for_platform = |platform: &Platform| {
        let request = Request::new(
            Kind::Platform,
            &format!("{}@{digest}", image.repository),
            platform.to_string(),
        );
        session.pin(request, None, || {
            match &registry.manifest(&digest)?.manifests {
                None => Ok(Pin::to(&digest)),
                Some(listed) => match fitting(listed, platform).collect::<Vec<_>>()[..] {
                    [only] => Ok(Pin::to(&only.digest)),
                    [] => bail!("it has no manifest for {platform}"),
                    _ => bail!("it has several manifests for {platform}, so name a variant too"),
                },
            }
        })
    };
    let platform_digest = platform
        .as_ref()
        .map(for_platform)
        .transpose()?
        .map(|pin| pin.digest);
    let tag = match &image.reference {
        Wanted::Named(name) => Some(name.clone()).filter(|name| !k8s::is_digest(name)),
        Wanted::Highest(_) => version,
    };
    Ok(ImageAnswer {
        tag,
        platform_digest: platform_digest.filter(|own| *own != digest),
        digest,
    })
}

fn fitting<'a>(
    listed: &'a [Descriptor],
    wanted: &Platform,
) -> impl Iterator<Item = &'a Descriptor> {
    listed.iter().filter(|entry| {
        entry
            .platform
            .as_ref()
            .is_some_and(|offered| wanted.admits(offered))
    })
}

fn pin_image(registry: Registry, image: &Image) -> Result<Pin> {
    let request = Request::for_wanted(Kind::Image, &image.repository.to_string(), &image.reference);
    let known = k8s::is_digest(&request.wanted).then(|| Pin::to(&request.wanted));
    registry
        .session
        .pin(request, known, || ask(registry, &image.reference))
}

fn ask(registry: Registry, wanted: &Wanted) -> Result<Pin> {
    match wanted {
        Wanted::Named(digest) if k8s::is_digest(digest) => Ok(Pin::to(digest)),
        Wanted::Named(tag) => registry.digest_of_tag(tag).map(Pin::to),
        Wanted::Highest(selection) => {
            let tags = registry.tags()?;
            let tag = selection.highest(tags.iter().map(String::as_str))?;
            Ok(Pin {
                version: Some(tag.into()),
                ..Pin::to(registry.digest_of_tag(tag)?)
            })
        }
    }
}

pub fn fetch_image(session: Session, image: &Image) -> Result<Snapshot> {
    let registry = Registry {
        session,
        repository: &image.repository,
    };
    unpack(
        registry,
        &content_manifest(registry, &pin_image(registry, image)?.digest)?,
    )
}

/// If the bundle was copied with all its images, its lock is made to name the copies.
pub fn fetch_bundle(session: Session, image: &Image) -> Result<Snapshot> {
    let registry = Registry {
        session,
        repository: &image.repository,
    };
    let request = Request::for_wanted(
        Kind::Bundle,
        &image.repository.to_string(),
        &image.reference,
    );
    let pin = session.pin(request, None, || {
        let pin = ask(registry, &image.reference)?;
        let (_, mut lock) = open_bundle(registry, &pin.digest)?;
        let mut names = locked_images(&mut lock)?;
        names.retain(|(name, _)| name.repository != image.repository);
        let digests: Vec<_> = names
            .into_iter()
            .filter_map(|(name, _)| name.digest)
            .collect();
        let present: Result<Vec<_>> = parallel_map(&digests, CONCURRENCY, |digest| {
            registry.has_manifest(digest)
        })
        .into_iter()
        .collect();
        Ok(Pin {
            copied: !digests.is_empty() && !present?.contains(&false),
            ..pin
        })
    })?;
    let (mut snapshot, mut lock) = open_bundle(registry, &pin.digest)?;
    if pin.copied {
        for (name, field) in locked_images(&mut lock)? {
            *field = format!("{}@{}", image.repository, name.digest.unwrap_or_default()).into();
        }
        lock.sort_all_objects();
        snapshot.add(
            IMAGES_LOCK,
            Member::File(format!("---\n{}", yaml::to_yaml(&lock, &Preset::KUBERNETES)).into()),
        )?;
    }
    Ok(snapshot)
}

/// Its files, and its images lock.
fn open_bundle(registry: Registry, digest: &str) -> Result<(Snapshot, Json)> {
    let manifest = content_manifest(registry, digest)?;
    let config = manifest
        .config
        .as_ref()
        .map(|config| registry.blob(&config.digest))
        .transpose()?;
    let config: Json = serde_json::from_slice(&config.unwrap_or_default()).unwrap_or_default();
    if config["config"]["Labels"].get(BUNDLE_LABEL).is_none() {
        return Err(Diagnostic::new(format!(
            "it is a plain image, without the label `{BUNDLE_LABEL}`"
        ))
        .with_help("fetch it with `image`"));
    }
    let snapshot = unpack(registry, &manifest)?;
    let Some(Member::File(text)) = snapshot.members.get(&RelPath::new(IMAGES_LOCK)?) else {
        bail!("it has no `{IMAGES_LOCK}`")
    };
    let lock = yaml::parse_first(&Source::decode(IMAGES_LOCK, text.clone(), Secrecy::Public)?)?;
    let lock = lock.map_or(Ok(Json::Null), |root| {
        yaml::to_json(&root, &Preset::KUBERNETES)
    })?;
    Ok((snapshot, lock))
}

/// Each with the field that names it.
fn locked_images(lock: &mut Json) -> Result<Vec<(ImageName, &mut Json)>> {
    let entries = lock
        .get_mut("images")
        .and_then(Json::as_array_mut)
        .into_iter()
        .flatten();
    let named = entries
        .filter_map(|entry| entry.get_mut("image"))
        .map(|field| {
            let name = ImageName::parse(field.as_str().unwrap_or_default())?;
            if name.digest.is_none() {
                bail!("`{IMAGES_LOCK}` names {} without a digest", name.repository);
            }
            Ok((name, field))
        });
    named.collect()
}

pub fn content_manifest(registry: Registry, digest: &str) -> Result<Manifest> {
    let manifest = registry.manifest(digest)?;
    let Some(listed) = &manifest.manifests else {
        return Ok(manifest);
    };
    let chosen = fitting(listed, &Platform::parse(CONTENT_PLATFORM)?).next();
    let chosen = chosen.or(listed.iter().find(|entry| entry.platform.is_none()));
    registry.manifest(
        &chosen
            .ok_or_else(|| format!("it has no manifest for {CONTENT_PLATFORM}"))?
            .digest,
    )
}

/// As in imgpkg, links are skipped.
fn unpack(registry: Registry, manifest: &Manifest) -> Result<Snapshot> {
    let mut snapshot = Snapshot::default();
    for layer in manifest.layers.iter().flatten() {
        archive::untar(
            &registry.blob(&layer.digest)?,
            &mut snapshot,
            |snapshot, name, member| {
                let (folder, base) = name.rsplit_once('/').unwrap_or(("", name));
                match (base.strip_prefix(WHITEOUT), member) {
                    (Some(deleted), _) => {
                        let deleted = member_path(&format!("{folder}/{deleted}"))?;
                        let inner: Vec<_> = snapshot
                            .below(&deleted)
                            .map(|(inner, _)| deleted.join(inner))
                            .collect();
                        inner
                            .into_iter()
                            .flatten()
                            .chain([deleted])
                            .for_each(|path| drop(snapshot.members.remove(&path)));
                        Ok(())
                    }
                    (None, Member::Link(_)) => Ok(()),
                    (None, file) => snapshot.add(name, file),
                }
            },
        )?;
    }
    Ok(snapshot)
}
