//! The `results` of a ResourceList.

use std::fmt;

use k8s::Identity;
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Finding {
    message: String,
    severity: String,
    resource_ref: Reference,
    field: Field,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reference {
    kind: String,
    namespace: String,
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Field {
    path: String,
}

impl Finding {
    /// By the specification, that is also what no severity means.
    pub fn is_error(&self) -> bool {
        !matches!(&*self.severity, "warning" | "info")
    }
}

/// "Deployment shop/web: spec.replicas: too many".
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Reference {
            kind,
            namespace,
            name,
        } = &self.resource_ref;
        let object = Identity::new("", kind, namespace, name).to_string();
        let parts = [object.trim(), &self.field.path, &self.message]
            .into_iter()
            .filter(|part| !part.is_empty());
        f.write_str(&parts.collect::<Vec<_>>().join(": "))
    }
}
