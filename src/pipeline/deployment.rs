//! What a controller changes as it deploys, and `kubectl apply` does not: namespaces, and kapp's `Config` documents.

use std::collections::BTreeSet;

use base::{At, Diagnostic, Origin, Origins, Result, Source, Span};
use k8s::Object;
use memchr::memmem;
use stage::World;
use yaml::{Node, Preset, Spanned};

const KAPP_CONFIG: &str = "kapp.k14s.io/v1alpha1";
const USE_FLAG: &str = "`--as-deployed` prints the objects as kapp would apply them";

pub struct Deployment {
    /// Otherwise the output stays as it is, with a warning where that matters.
    is_applied: bool,
    /// Helm only fills in a missing namespace.
    is_by_kapp: bool,
    default_namespace: String,
    into_namespace: String,
    /// `FROM=TO`.
    mappings: Vec<Spanned<String>>,
    /// The first field that the App sets of these.
    first_field: Option<(&'static str, Span)>,
}

impl Deployment {
    pub fn of_app(spec: &Node, namespace: &str, is_applied: bool) -> Self {
        let set = |node: &&Node| {
            !node.is_null()
                && node.text() != Some("")
                && node.items().is_none_or(|it| !it.is_empty())
        };
        let kapp = spec
            .get("deploy")
            .and_then(|deploy| deploy.items()?.first()?.get("kapp"));
        let listed = |name| {
            kapp.and_then(|kapp| kapp.get(name)?.items())
                .into_iter()
                .flatten()
        };
        let spanned = |node: &Node, prefix| {
            Some(Spanned {
                value: node.text()?.strip_prefix(prefix)?.to_owned(),
                span: node.span.clone(),
            })
        };
        let raw = |flag| listed("rawOptions").filter_map(move |option| spanned(option, flag));
        let into = raw("--into-ns=")
            .next_back()
            .or(kapp.and_then(|kapp| spanned(kapp.get("intoNs").filter(set)?, "")));
        let mappings: Vec<_> = listed("mapNs")
            .filter_map(|entry| spanned(entry, ""))
            .chain(raw("--map-ns="))
            .collect();
        let default = spec
            .get("defaultNamespace")
            .filter(set)
            .and_then(|node| spanned(node, ""));
        let of_cluster = spec
            .get("cluster")
            .and_then(|cluster| spanned(cluster.get("namespace").filter(set)?, ""));
        let fields = [
            ("intoNs", into.as_ref()),
            ("mapNs", mappings.first()),
            ("defaultNamespace", default.as_ref()),
            ("cluster.namespace", of_cluster.as_ref()),
        ];
        let first_field = fields
            .into_iter()
            .find_map(|(name, field)| Some((name, field?.span.clone())));
        Self {
            is_applied,
            is_by_kapp: true,
            first_field,
            default_namespace: default
                .or(of_cluster)
                .map_or(namespace.into(), |field| field.value),
            into_namespace: into.map(|field| field.value).unwrap_or_default(),
            mappings,
        }
    }

    pub fn of_release(namespace: &str, is_applied: bool) -> Self {
        let (default_namespace, into_namespace) = (namespace.into(), String::new());
        Self {
            is_applied,
            is_by_kapp: false,
            default_namespace,
            into_namespace,
            mappings: Vec::new(),
            first_field: None,
        }
    }

    /// With warnings.
    pub fn apply(&self, stream: Source, world: &dyn World) -> Result<(Source, Vec<Diagnostic>)> {
        if !self.is_applied {
            return Ok((stream.clone(), self.warnings(&stream)));
        }
        let documents = yaml::parse_with_ranges(&stream)?;
        let objects = documents
            .iter()
            .map(|(document, _)| Object::read_all(document.root.clone()));
        let objects = objects.collect::<Result<Vec<_>>>()?;
        let (mut text, mut origins, mut unknown) = (Vec::new(), Origins::NONE, BTreeSet::new());
        for ((document, range), inner) in documents.iter().zip(&objects) {
            for object in inner
                .iter()
                .filter(|object| !self.is_by_kapp || object.api_version != KAPP_CONFIG)
            {
                let is_namespaced = k8s::is_namespaced_built_in(&object.id)
                    .or_else(|| {
                        objects
                            .iter()
                            .flatten()
                            .find_map(|other| k8s::defined_scope(&other.node, &object.id))
                    })
                    .or_else(|| world.is_namespaced(&object.api_version, &object.id.kind));
                unknown.extend(is_namespaced.is_none().then_some(object.id.kind.as_str()));
                let namespace = match is_namespaced {
                    Some(false) if self.is_by_kapp => "",
                    Some(false) => &object.id.namespace,
                    _ => self.namespace_of(object)?,
                };
                let is_document = object.node.span == document.root.span;
                if object.node.span.origin().is_some() {
                    origins.push(
                        text.len(),
                        Origin::computed(object.node.span.clone().traced()),
                    );
                }
                if namespace == object.id.namespace && is_document {
                    let own = &stream.bytes()[range.clone()];
                    text.extend(
                        [
                            if own.starts_with(b"---") {
                                &[][..]
                            } else {
                                b"---\n"
                            },
                            own,
                        ]
                        .concat(),
                    );
                    text.extend((!own.ends_with(b"\n")).then_some(b'\n'));
                } else {
                    text.extend(in_namespace(object, namespace)?.bytes());
                }
            }
        }
        let warning = (!unknown.is_empty()).then(|| {
            let kinds = unknown.into_iter().collect::<Vec<_>>().join(", ");
            Diagnostic::new(format!(
                "nothing tells the scope of these kinds, so they get a namespace: {kinds}"
            ))
            .with_help("give their CustomResourceDefinitions with `-f`")
        });
        Ok((
            Source::generated(stream.name(), text, origins),
            Vec::from_iter(warning),
        ))
    }

    /// Where an object of a namespaced kind ends up.
    pub fn namespace_of<'a>(&'a self, object: &'a Object) -> Result<&'a str> {
        let chosen = [&self.into_namespace, &object.id.namespace]
            .into_iter()
            .find(|name| !name.is_empty());
        let namespace = chosen.unwrap_or(&self.default_namespace);
        let Some(first) = self.mappings.first() else {
            return Ok(namespace);
        };
        let split = |entry: &'a Spanned<String>| {
            entry
                .split_once('=')
                .ok_or("write a mapping as `FROM=TO`")
                .at(&entry.span)
        };
        let pairs = self
            .mappings
            .iter()
            .map(split)
            .collect::<Result<Vec<_>>>()?;
        let mapped = pairs
            .into_iter()
            .rfind(|(from, _)| from == namespace)
            .map(|(_, to)| to);
        mapped
            .ok_or_else(|| {
                format!(
                    "`mapNs` does not map `{namespace}`, the namespace of {}",
                    object.id
                )
            })
            .at(&first.span)
    }

    fn warnings(&self, stream: &Source) -> Vec<Diagnostic> {
        let field = self.first_field.iter().map(|(name, span)| {
            Diagnostic::new(format!(
                "kapp applies `{name}` as it deploys, and the output does not show that"
            ))
            .at(span.clone())
        });
        let has_config = self.is_by_kapp && holds_config(stream);
        let config = has_config.then(|| {
            Diagnostic::new("the output holds a `Config` of kapp's, which no cluster accepts")
        });
        field
            .chain(config)
            .map(|warning| warning.with_help(USE_FLAG))
            .collect()
    }
}

/// Only the documents that mention it are parsed.
fn holds_config(stream: &Source) -> bool {
    let (text, mut end) = (stream.bytes(), 0);
    memmem::find_iter(text, KAPP_CONFIG).any(|at| {
        if at < end {
            return false;
        }
        let start = memmem::rfind(&text[..at], b"\n---").unwrap_or(0);
        end = memmem::find(&text[at..], b"\n---").map_or(text.len(), |length| at + length);
        let documents = yaml::parse(&Source::new("", text.slice(start..end), stream.secrecy()))
            .unwrap_or_default();
        documents
            .iter()
            .any(|document| document.root.text_at(&["apiVersion"]) == KAPP_CONFIG)
    })
}

fn in_namespace(object: &Object, namespace: &str) -> Result<String> {
    let mut json = yaml::to_json(&object.node, &Preset::KUBERNETES)?;
    let metadata = json
        .get_mut("metadata")
        .and_then(|metadata| metadata.as_object_mut());
    let metadata = metadata
        .ok_or("an object needs `metadata`")
        .at(&object.node.span)?;
    match namespace {
        "" => metadata.shift_remove("namespace"),
        _ => metadata.insert("namespace".into(), namespace.into()),
    };
    Ok(format!(
        "---\n{}",
        yaml::to_yaml(&json, &Preset::KUBERNETES)
    ))
}
