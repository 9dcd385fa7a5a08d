//! The real World: the objects of the `-f` files, the flags' facts, the clock and the system's randomness.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use base::{Diagnostic, Result, did_you_mean};
use go::time::{Time, Zone};
use k8s::{Identity, Object};
use stage::{ClusterFacts, Missing, World};

pub struct RealWorld {
    /// Those that name no namespace are under the default one. As with `kubectl apply`, the later of two wins.
    objects: HashMap<Identity, Object>,
    default_namespace: String,
    facts: ClusterFacts,
    secrets: Secrets,
    now: OnceLock<Time>,
    seed: OnceLock<[u8; 32]>,
}

/// The secret values that were handed out, for the printer to hide.
#[derive(Clone, Default)]
pub struct Secrets(Arc<Mutex<HashMap<Identity, Vec<Vec<u8>>>>>);

impl Secrets {
    pub fn values(&self) -> Vec<Vec<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).values().flatten().cloned().collect()
    }
}

impl RealWorld {
    pub fn new(objects: Vec<Object>, default_namespace: &str, facts: ClusterFacts, secrets: Secrets) -> Self {
        let objects =
            objects.into_iter().map(|object| (object.id.or_in_namespace(default_namespace), object)).collect();
        Self {
            objects,
            default_namespace: default_namespace.into(),
            facts,
            secrets,
            now: OnceLock::new(),
            seed: OnceLock::new(),
        }
    }

    fn hand_out(&self, id: &Identity, object: &Object) -> Result<Object> {
        if id.is_secret() {
            let values = object.data()?.into_values().collect();
            self.secrets.0.lock().unwrap_or_else(PoisonError::into_inner).insert(id.clone(), values);
        }
        Ok(object.clone())
    }

    fn not_found(&self, id: &Identity) -> Diagnostic {
        let same_kind = || self.objects.keys().filter(|known| known.kind == id.kind);
        let elsewhere = same_kind().filter(|known| known.name == id.name).map(|known| &known.namespace).min();
        let help = elsewhere
            .map(|namespace| format!("there is one in the namespace `{namespace}`"))
            .or_else(|| did_you_mean(&id.name, same_kind().map(|known| &known.name)))
            .unwrap_or_else(|| "give the file that holds it with another `-f`".into());
        Diagnostic::new(format!("{id} is in none of the files")).with_help(help)
    }
}

impl World for RealWorld {
    fn object(&self, id: &Identity) -> Result<Object, Missing> {
        let id = id.or_in_namespace(&self.default_namespace);
        let object = self.objects.get(&id).ok_or_else(|| Missing::NotFound(self.not_found(&id)))?;
        self.hand_out(&id, object).map_err(Missing::Failed)
    }

    fn list(&self, like: &Identity) -> Result<Vec<Object>> {
        let fits = |id: &Identity| {
            id.group == like.group
                && id.kind == like.kind
                && (like.namespace.is_empty() || id.namespace == like.namespace)
        };
        let mut found: Vec<_> = self.objects.iter().filter(|(id, _)| fits(id)).collect();
        found.sort_by_key(|(id, _)| (&id.namespace, &id.name));
        found.into_iter().map(|(id, object)| self.hand_out(id, object)).collect()
    }

    fn facts(&self) -> &ClusterFacts {
        &self.facts
    }

    fn now(&self) -> Time {
        self.now.get_or_init(|| Time { instant: jiff::Timestamp::now(), zone: Zone::Rules(local_zone()) }).clone()
    }

    fn seed(&self) -> [u8; 32] {
        *self.seed.get_or_init(rand::random)
    }
}

fn local_zone() -> jiff::tz::TimeZone {
    jiff::tz::TimeZone::try_system().unwrap_or(jiff::tz::TimeZone::UTC)
}
