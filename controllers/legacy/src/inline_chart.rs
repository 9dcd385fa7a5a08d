//! A chart and its values, as a request to Tiller carries them in protobuf's JSON.

use base::{At, Origins, Result, Secrecy, Source};
use serde::Deserialize;
use serde::de::IgnoredAny;
use stage::{File, RelPath};
use yaml::{Node, Preset};

use crate::tiller::Text;

#[derive(Deserialize)]
pub struct InlineChart {
    metadata: Node,
    #[serde(default)]
    values: Config,
    #[serde(default)]
    templates: Vec<Member>,
    #[serde(default)]
    files: Vec<Member>,
    #[serde(default)]
    dependencies: Vec<InlineChart>,
}

#[derive(Deserialize)]
struct Member {
    #[serde(alias = "type_url", alias = "typeUrl")]
    name: Text,
    #[serde(alias = "value")]
    data: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Config {
    raw: Option<Text>,
    /// Tiller never reads it.
    #[serde(rename = "values")]
    _values: IgnoredAny,
}

impl InlineChart {
    /// Adds the files that its folder would hold.
    pub fn add_files(&self, folder: &str, files: &mut Vec<(String, File)>) -> Result<()> {
        let name = self.metadata.text_at(&["name"]);
        let mut add = |path: &str, bytes: Vec<u8>| {
            files.push((
                format!("{folder}{path}"),
                File::in_memory(format!("{name}/{path}"), bytes, Secrecy::Public),
            ));
        };
        for Member { name, data } in self.templates.iter().chain(&self.files) {
            add(RelPath::new(name).at(&name.span)?.as_str(), decoded(data)?);
        }
        let field = |(key, value): (&Node, _)| {
            Ok((
                key.key(&Preset::KUBERNETES)?.replace('_', ""),
                yaml::to_json(value, &Preset::KUBERNETES)?,
            ))
        };
        let metadata = self
            .metadata
            .entries()?
            .into_iter()
            .map(field)
            .collect::<Result<_>>()?;
        add(
            "Chart.yaml",
            yaml::to_yaml(&metadata, &Preset::KUBERNETES).into(),
        );
        add(
            "values.yaml",
            self.values
                .raw
                .as_ref()
                .map_or(Vec::new(), |raw| raw.value.clone().into()),
        );
        for (index, chart) in self.dependencies.iter().enumerate() {
            chart.add_files(&format!("{folder}charts/{index:04}/"), files)?;
        }
        Ok(())
    }
}

impl Config {
    /// `None` if it is empty.
    pub fn source(&self, name: &str) -> Option<Source> {
        let raw = self
            .raw
            .as_ref()
            .filter(|raw| !matches!(raw.trim(), "" | "{}"))?;
        Some(Source::generated(
            name,
            raw.value.clone(),
            Origins::of_data(raw.as_bytes(), &raw.span),
        ))
    }
}

/// Protobuf's JSON has bytes in base64.
pub fn decoded(field: &Option<Text>) -> Result<Vec<u8>> {
    let Some(text) = field else {
        return Ok(Vec::new());
    };
    go::encoding::decode_base64(text.as_bytes())
        .map_err(|_| "this is not valid base64")
        .at(&text.span)
}
