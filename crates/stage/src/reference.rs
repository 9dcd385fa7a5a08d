//! A Secret or ConfigMap that an object takes values or variables from.

use std::collections::BTreeMap;

use base::{At, Result, Secrecy};
use k8s::Identity;
use yaml::Spanned;

use crate::{File, Missing, Placeholders, World};

#[derive(Clone)]
pub struct DataReference {
    pub id: Spanned<Identity>,
    pub is_optional: bool,
}

pub enum Referred<'w> {
    Data(BTreeMap<String, Vec<u8>>),
    /// It is optional, and does not exist.
    Absent,
    /// A Secret that this run cannot read.
    Withheld(&'w Placeholders),
}

impl DataReference {
    pub fn new(
        kind: &Spanned<String>,
        namespace: &str,
        name: &Spanned<String>,
        is_optional: bool,
    ) -> Result<Self> {
        if !matches!(kind.as_str(), "Secret" | "ConfigMap") {
            return Err("the kind must be `Secret` or `ConfigMap`").at(&kind.span);
        }
        let id = Spanned {
            value: Identity::new("v1", kind, namespace, name),
            span: name.span.clone(),
        };
        Ok(Self { id, is_optional })
    }

    pub fn read<'w>(&self, world: &'w dyn World) -> Result<Referred<'w>> {
        match world.object("v1", &self.id) {
            Ok(object) => object.data().map(Referred::Data),
            Err(Missing::NotFound(_)) if self.is_optional => Ok(Referred::Absent),
            Err(Missing::NotFound(error) | Missing::Unknown(error)) if self.id.is_secret() => world
                .placeholders()
                .map(Referred::Withheld)
                .ok_or_else(|| Placeholders::offer(error)),
            Err(missing) => Err(missing.into()),
        }
        .at(&self.id.span)
    }
}

/// One key of a Secret or ConfigMap.
pub fn data_file(id: &Identity, key: &str, bytes: Vec<u8>) -> File {
    File::in_memory(
        crate::names::of_key(id, key),
        bytes,
        if id.is_secret() {
            Secrecy::Secret
        } else {
            Secrecy::Public
        },
    )
}
