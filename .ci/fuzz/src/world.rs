//! A World that holds the demonstration key, and nothing else.

use base::{Budget, Diagnostic, Result, Secrecy, Source};
use bytes::Bytes;
use go::time::{Time, Zone};
use k8s::{Identity, KubeVersion, Object};
use stage::{
    ClusterFacts, Finished, ImageAnswer, ImageQuery, KeyFile, Missing, Placeholders, Remote, Tree,
    World,
};

const KEY_SECRET: &str = include_str!("../../../examples/whole-chain/demonstration-key.yaml");

#[derive(Default)]
pub struct Fixed(ClusterFacts);

fn absent<T>() -> Result<T> {
    Err(Diagnostic::new("there is nothing outside"))
}

impl World for Fixed {
    fn object(&self, _: &str, _: &Identity) -> Result<Object, Missing> {
        let read = || {
            Object::read(
                yaml::parse(&Source::new("key", KEY_SECRET, Secrecy::Objects))?
                    .remove(0)
                    .root,
            )
        };
        read().map_err(Missing::Faulty)
    }

    fn list(&self, _: &str, _: &Identity) -> Result<Vec<Object>> {
        absent()
    }

    fn facts(&self) -> &ClusterFacts {
        &self.0
    }

    fn kube_version(&self) -> Result<KubeVersion> {
        absent()
    }

    fn api_versions(&self) -> Result<Vec<String>> {
        absent()
    }

    fn key_secret(&self, id: &Identity) -> Result<Object, Missing> {
        self.object("v1", id)
    }

    fn fetch(&self, _: &Remote) -> Result<Tree> {
        absent()
    }

    fn resolve_images(&self, queries: &[ImageQuery]) -> Vec<Result<ImageAnswer>> {
        queries.iter().map(|_| absent()).collect()
    }

    fn own_keys(&self) -> Result<Vec<KeyFile>> {
        absent()
    }

    fn placeholders(&self) -> Option<&Placeholders> {
        None
    }

    fn secret(&self, value: Vec<u8>) -> Vec<u8> {
        value
    }

    fn execute(&self, _: &[String], _: Bytes, _: &Budget) -> Result<Finished> {
        absent()
    }

    fn now(&self) -> Time {
        Time::at(jiff::Timestamp::UNIX_EPOCH, Zone::UTC)
    }

    fn seed(&self) -> [u8; 32] {
        [7; 32]
    }
}
