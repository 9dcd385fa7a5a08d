//! The generator `clusters`, which lists Argo CD's cluster Secrets.

use std::collections::BTreeMap;
use std::rc::Rc;

use base::{Diagnostic, Result, Span};
use cluster::Fault;
use gotemplate::{List, ListType, Map, MapType};
use k8s::{Object, Selector, SelectorFields};
use serde::Deserialize;
use serde::de::IgnoredAny;
use yaml::Node;

use super::Generators;
use crate::clusters::{IN_CLUSTER_NAME, IN_CLUSTER_SERVER, SECRET_TYPE, TAG};
use crate::logins::stored_secrets;
use crate::names_no_namespace;
use crate::set::functions::normalize;
use crate::set::parameters::{Parameters, Values};

/// kubectl keeps a copy of the whole Secret there, which a template must not get to print.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Clusters {
    selector: SelectorFields,
    values: Values,
    flat_list: bool,
    _template: IgnoredAny,
}

/// A cluster Secret, with the fields of its data that are no secret.
pub struct Registered {
    secret: Object,
    name: String,
    server: String,
    project: String,
}

impl Generators<'_> {
    pub(super) fn clusters(&self, fields: &Node) -> Result<Vec<Parameters>> {
        let clusters: Clusters = self.view.read(fields)?;
        let selector = Selector::of_fields(clusters.selector)?;
        let registered = self.registered(&fields.span)?;
        let selected = registered
            .iter()
            .filter(|cluster| selector.matches(|key| cluster.secret.label(key)));
        let by_name: BTreeMap<_, _> = selected.map(|cluster| (&cluster.name, cluster)).collect();
        let mut all = Vec::new();
        for cluster in by_name.values() {
            let parameters = self.of_cluster(
                &cluster.name,
                &cluster.server,
                &cluster.project,
                cluster.secret.kind_span(),
            );
            self.add_metadata(&parameters.map, &cluster.secret)?;
            all.push(parameters.with_values(&clusters.values, self.dialect)?);
        }
        if selector.is_empty()
            && by_name
                .values()
                .all(|cluster| cluster.server != IN_CLUSTER_SERVER)
        {
            let parameters =
                self.of_cluster(IN_CLUSTER_NAME, IN_CLUSTER_SERVER, "", fields.span.clone());
            all.push(parameters.with_values(&clusters.values, self.dialect)?);
        }
        if !clusters.flat_list {
            return Ok(all);
        }
        let list = List::nil_if_empty(
            ListType::Maps,
            all.into_iter().map(|cluster| cluster.map.into()).collect(),
        );
        Ok(vec![Parameters::new(
            Map::from_iter([("clusters", list.into())]),
            fields.span.clone(),
        )])
    }

    fn of_cluster(&self, name: &str, server: &str, project: &str, place: Span) -> Parameters {
        let map = Map::default();
        for (key, text) in [
            ("name", name),
            ("nameNormalized", &normalize(name)),
            ("server", server),
            ("project", project),
        ] {
            self.dialect
                .templates
                .insert(&map, key, text.into(), &place);
        }
        Parameters::new(map, place)
    }

    fn add_metadata(&self, parameters: &Map, secret: &Object) -> Result<()> {
        let metadata = Map::default();
        for section in ["labels", "annotations"] {
            let Some(node) = secret
                .node
                .get("metadata")
                .and_then(|metadata| metadata.get(section))
            else {
                continue;
            };
            yaml::from_node::<BTreeMap<String, String>>(node)?;
            let pairs = self.dialect.templates.map_of(node)?;
            pairs.remove(&LAST_APPLIED.into());
            if !self.dialect.is_go {
                for (key, text) in pairs.entries() {
                    parameters.insert(format!("metadata.{section}.{key}"), text);
                }
            } else if !pairs.is_empty() {
                metadata.insert(section, pairs.as_type(MapType::STRINGS));
            }
        }
        if self.dialect.is_go {
            parameters.insert("metadata", metadata);
        }
        Ok(())
    }

    /// A Secret that cannot be read is an error, since its cluster's Applications would seem to be gone.
    fn registered(&self, generator: &Span) -> Result<Rc<[Registered]>> {
        if let Some(known) = self.clusters.get() {
            return Ok(known.clone());
        }
        let view = self.view;
        let namespace = &self.settings.namespace;
        view.await_outputs()?;
        let mut secrets = Vec::new();
        let asks_cluster = view.config().uses_cluster() && !view.config().placeholder_secrets;
        if asks_cluster {
            match view.ask_cluster(|cluster| stored_secrets(cluster, namespace, SECRET_TYPE)) {
                Err(Fault::Failed(cause)) => {
                    return Err(cause.prefixed("cannot list Argo CD's cluster Secrets"));
                }
                stored => secrets = stored.unwrap_or_default(),
            }
        }
        for secret in view.tagged(TAG) {
            secrets.push(secret?);
        }
        secrets.retain(|secret| secret.id.namespace == *namespace || names_no_namespace(secret));
        if secrets.is_empty() && !asks_cluster {
            let message = format!(
                "no cluster Secret of the namespace `{namespace}` is known to this generator"
            );
            let warning = Diagnostic::new(message).at(generator.clone().traced());
            view.warn(
                warning
                    .with_help("give them with `-f`; their `name`, `server` and labels are enough"),
            );
        }
        // The files' copy of a Secret goes before the cluster's.
        let by_name: BTreeMap<_, _> = secrets
            .into_iter()
            .map(|secret| (secret.id.name.clone(), secret))
            .collect();
        let all = by_name
            .into_values()
            .map(Registered::read)
            .collect::<Result<Rc<_>>>()?;
        Ok(self.clusters.get_or_init(|| all).clone())
    }
}

impl Registered {
    fn read(secret: Object) -> Result<Self> {
        let data = secret.data()?;
        let field =
            |key| String::from_utf8_lossy(data.get(key).map_or(&[], Vec::as_slice)).into_owned();
        Ok(Self {
            name: field("name"),
            server: field("server"),
            project: field("project"),
            secret,
        })
    }
}
