//! The annotations that make the operator drop an object, or fill it from another.

use std::collections::{BTreeMap, HashMap};

use base::{At, Diagnostic, Result, Secrecy, Source, Span, bail};
use data_encoding::{BASE64, HEXLOWER};
use k8s::{Identity, Object};
use sets::Made;
use sha2::{Digest, Sha256};
use stage::{Context, Missing, Placeholders};
use yaml::{Kind, Node, edit};

const RECONCILE: &str = "fluxcd.controlplane.io/reconcile";
const COPY_FROM: &str = "fluxcd.controlplane.io/copyFrom";
const KUBECONFIG_FROM: &str = "fluxcd.controlplane.io/convertKubeConfigFrom";
const CHECKSUM_FROM: &str = "fluxcd.controlplane.io/checksumFrom";
const CHECKSUM: &str = "fluxcd.controlplane.io/checksum";
const KUBECONFIG_KEYS: [&str; 2] = ["kubeconfig", "value"];

pub fn is_disabled(object: &Object) -> bool {
    object.node.text_at(&["metadata", "annotations", RECONCILE]) == "disabled"
}

pub fn apply(objects: &mut [Made], cx: &Context) -> Result<()> {
    let mut own = HashMap::new();
    for made in objects.iter_mut() {
        let id = manifest::identity(&made.object);
        if id.is_secret() || id.is_config_map() {
            fill(&mut made.object, &id, cx).map_err(|error| for_element(error, made))?;
            own.insert(id, made.object.clone());
        }
    }
    let mut checksums = Checksums {
        own,
        known: HashMap::new(),
        cx,
    };
    for made in objects {
        checksums
            .add_below(&mut made.object)
            .map_err(|error| for_element(error, made))?;
    }
    Ok(())
}

fn for_element(error: Diagnostic, made: &Made) -> Diagnostic {
    error.with_note_at(
        format!("in {}, made for", manifest::identity(&made.object)),
        made.element.clone(),
    )
}

/// `holder` is whatever has the `metadata`.
fn annotation(holder: &Node, key: &str) -> Option<(String, Span)> {
    let value = holder.get("metadata")?.get("annotations")?.get(key)?;
    Some((value.text()?.into(), value.span.clone()))
}

fn fill(object: &mut Node, id: &Identity, cx: &Context) -> Result<()> {
    if let Some((reference, span)) = annotation(object, COPY_FROM) {
        copy(object, &named(&id.kind, &reference).at(&span)?, &span, cx).at(&span)?;
    }
    if let Some((reference, span)) = annotation(object, KUBECONFIG_FROM)
        && id.is_config_map()
    {
        convert_kubeconfig(object, &reference, &span, cx).at(&span)?;
    }
    Ok(())
}

fn named(kind: &str, reference: &str) -> Result<Identity> {
    match reference.split('/').collect::<Vec<_>>()[..] {
        [namespace, name] if !namespace.is_empty() && !name.is_empty() => {
            Ok(Identity::new("v1", kind, namespace, name))
        }
        _ => bail!("this must name an object as `NAMESPACE/NAME`"),
    }
}

/// `None` for a Secret that `--placeholder-secrets` does without.
fn find(id: &Identity, cx: &Context) -> Result<Option<Object>> {
    match cx.world.object("v1", id) {
        Ok(object) => Ok(Some(object)),
        Err(Missing::NotFound(error) | Missing::Unknown(error)) if id.is_secret() => {
            let placeholders = cx
                .world
                .placeholders()
                .ok_or_else(|| Placeholders::offer(error))?;
            placeholders.note(id, "all its data");
            Ok(None)
        }
        Err(missing) => Err(missing.into()),
    }
}

fn copy(object: &mut Node, from: &Identity, span: &Span, cx: &Context) -> Result<()> {
    let Some(original) = find(from, cx)? else {
        // A placeholder for a key tells `check` that the Secret may hold any.
        let unknown = edit::text(Placeholders::UNKNOWN_KEY, span);
        return edit::set(object, &["stringData", Placeholders::UNKNOWN_KEY], unknown);
    };
    if from.is_config_map() {
        for field in ["data", "binaryData"] {
            if let Some(data) = original.node.get(field) {
                edit::set(object, &[field], data.clone())?;
            }
        }
        return Ok(());
    }
    let mut texts = Vec::new();
    for (key, bytes) in original.data()? {
        match str::from_utf8(&bytes) {
            Ok(text) => texts.push((edit::text(&key, span), edit::text(text, span))),
            Err(_) => edit::set(
                object,
                &["data", &key],
                edit::text(&BASE64.encode(&bytes), span),
            )?,
        }
    }
    edit::set(object, &["stringData"], edit::map(texts, span))?;
    if object.get("type").is_none() {
        let kind = original
            .node
            .get("type")
            .and_then(Node::text)
            .unwrap_or("Opaque");
        edit::set(object, &["type"], edit::text(kind, span))?;
    }
    Ok(())
}

/// What the ConfigMap says itself stays.
fn convert_kubeconfig(object: &mut Node, reference: &str, span: &Span, cx: &Context) -> Result<()> {
    let (name, keys) = match reference.split_once(':') {
        Some((name, key)) => (name, vec![key]),
        None => (reference, KUBECONFIG_KEYS.into()),
    };
    let id = named("Secret", name)?;
    let Some(secret) = find(&id, cx)? else {
        return Ok(());
    };
    let mut data = secret.data()?;
    let Some((key, bytes)) = keys.iter().find_map(|key| data.remove_entry(*key)) else {
        bail!("{id} has no key `{}`", keys.join("` or `"));
    };
    if cx.world.placeholders().is_some() && Placeholders::is_one(&bytes) {
        return Ok(());
    }
    let kubeconfig = yaml::parse_first(&Source::new(
        stage::names::of_key(&id, &key),
        bytes,
        Secrecy::Secret,
    ))?;
    let cluster = kubeconfig
        .as_ref()
        .and_then(|root| root.get("clusters")?.items()?.first()?.get("cluster"));
    let field = |name| {
        let text = cluster.and_then(|cluster| cluster.get(name)?.text());
        text.ok_or_else(|| format!("the kubeconfig of {id} has no cluster with a `{name}`"))
    };
    let address = field("server")?;
    let authority = go::encoding::decode_base64(field("certificate-authority-data")?.as_bytes())
        .map_err(|_| {
            format!("the certificate authority in the kubeconfig of {id} is not valid base64")
        })?;
    for (key, text) in [
        ("address", address),
        ("ca.crt", &String::from_utf8_lossy(&authority)),
    ] {
        let field = edit::field(object, &["data", key])?;
        if field.is_null() {
            *field = edit::text(text, span);
        }
    }
    Ok(())
}

struct Checksums<'a> {
    /// The set's own Secrets and ConfigMaps, which go before any others.
    own: HashMap<Identity, Node>,
    /// The checksums so far, by the text of the annotation.
    known: HashMap<String, String>,
    cx: &'a Context<'a>,
}

impl Checksums<'_> {
    fn add_below(&mut self, node: &mut Node) -> Result<()> {
        if let Kind::Alias(target) = &node.kind {
            *node = Node::clone(target);
        }
        if let Some((references, span)) = annotation(node, CHECKSUM_FROM) {
            if !self.known.contains_key(&references) {
                self.known
                    .insert(references.clone(), self.of(&references).at(&span)?);
            }
            edit::set(
                node,
                &["metadata", "annotations", CHECKSUM],
                edit::text(&self.known[&references], &span),
            )?;
        }
        match &mut node.kind {
            Kind::List(items) => items.iter_mut().try_for_each(|item| self.add_below(item)),
            Kind::Map(entries) => entries
                .iter_mut()
                .try_for_each(|(_, value)| self.add_below(value)),
            _ => Ok(()),
        }
    }

    fn of(&self, references: &str) -> Result<String> {
        let mut digest = Sha256::new();
        let mut add = |bytes: &[u8]| {
            digest.update(bytes);
            digest.update([0]);
        };
        for reference in references
            .split(',')
            .map(str::trim)
            .filter(|text| !text.is_empty())
        {
            let Some((kind @ ("ConfigMap" | "Secret"), name)) = reference.split_once('/') else {
                bail!(
                    "each reference must be `ConfigMap/NAMESPACE/NAME` or `Secret/NAMESPACE/NAME`"
                );
            };
            add(reference.as_bytes());
            for (key, value) in self.data(&named(kind, name)?)? {
                add(key.as_bytes());
                add(&value);
            }
        }
        Ok(format!("sha256:{}", HEXLOWER.encode(&digest.finalize())))
    }

    fn data(&self, id: &Identity) -> Result<BTreeMap<String, Vec<u8>>> {
        let object = match self.own.get(id) {
            Some(node) => Some(Object::read(node.clone())?),
            None => find(id, self.cx)?,
        };
        let Some(object) = object else {
            return Ok(BTreeMap::new());
        };
        let mut data = object.data()?;
        if let Some(binary) = object.node.get("binaryData") {
            for (key, text) in yaml::from_node::<BTreeMap<String, flux::Text>>(binary)? {
                let bytes = go::encoding::decode_base64(text.as_bytes());
                data.insert(
                    key,
                    bytes
                        .map_err(|_| "this is not valid base64")
                        .at(&text.span)?,
                );
            }
        }
        Ok(data)
    }
}
