//! The content of Secrets and ConfigMaps, as the API server would store it.

use std::collections::BTreeMap;

use base::{Diagnostic, Result};
use serde::Deserialize;
use serde_json::Value;
use yaml::{Preset, Spanned};

use crate::Object;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Content {
    data: BTreeMap<String, Spanned<String>>,
    string_data: BTreeMap<String, String>,
}

impl Object {
    /// A Secret's `stringData` replaces the same keys of its `data`. `binaryData` is never read.
    pub fn data(&self) -> Result<BTreeMap<String, Vec<u8>>> {
        let content: Content = yaml::from_node(&self.node)?;
        let mut data = BTreeMap::new();
        for (key, Spanned { value, span }) in content.data {
            let bytes = if self.id.is_secret() {
                go::encoding::decode_base64(value.as_bytes())
            } else {
                Ok(value.into())
            };
            let error = |_| {
                Diagnostic::new(format!(
                    "the key `{key}` of {} is not valid base64",
                    self.id
                ))
                .at(span)
                .with_help("plain text goes under `stringData`")
            };
            data.insert(key.clone(), bytes.map_err(error)?);
        }
        if self.id.is_secret() {
            data.extend(
                content
                    .string_data
                    .into_iter()
                    .map(|(key, text)| (key, text.into())),
            );
        }
        Ok(data)
    }

    /// What reading it back from a cluster would give, less what the server adds.
    pub fn stored(&self) -> Result<Value> {
        let mut stored = yaml::to_json(&self.node, &Preset::KUBERNETES)?;
        if self.id.is_secret()
            && stored
                .as_object_mut()
                .and_then(|fields| fields.shift_remove("stringData"))
                .is_some()
        {
            stored["data"] = self
                .data()?
                .into_iter()
                .map(|(key, bytes)| (key, data_encoding::BASE64.encode(&bytes)))
                .collect();
        }
        Ok(stored)
    }
}
