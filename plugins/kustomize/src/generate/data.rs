//! `configMapGenerator` and `secretGenerator`.

use std::collections::BTreeMap;

use base::{At, Diagnostic, Result, Secrecy, Source, Span};
use bytes::Bytes;
use schemars::JsonSchema;
use serde::Deserialize;
use stage::Context;
use yaml::Node;

use super::Behavior;
use crate::folder::Folder;
use crate::kustomization::{Pairs, Text, given};
use crate::node::{self, Edit};
use crate::resource::Resource;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Generator {
    name: String,
    namespace: String,
    behavior: String,
    literals: Vec<Text>,
    files: Vec<Text>,
    envs: Vec<Text>,
    env: Option<Text>,
    options: GeneratorOptions,
    r#type: Option<Text>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct GeneratorOptions {
    labels: Pairs,
    annotations: Pairs,
    disable_name_suffix_hash: bool,
    immutable: bool,
}

/// Each value with the entry of the kustomization that gave it. An error points there, not into a file of secrets.
#[derive(Default)]
struct Data(BTreeMap<String, (Bytes, Span)>);

impl Generator {
    pub fn or_named(mut self, name: &str, namespace: &str) -> Self {
        for (own, default) in [(&mut self.name, name), (&mut self.namespace, namespace)] {
            if own.is_empty() {
                *own = default.into();
            }
        }
        self
    }

    /// As in kustomize, any other word means `create`.
    pub fn behavior(&self) -> Behavior {
        match &*self.behavior {
            "merge" => Behavior::Merge,
            "replace" => Behavior::Replace,
            _ => Behavior::Create,
        }
    }

    pub fn make(
        &self,
        kind: &str,
        common: &GeneratorOptions,
        span: &Span,
        folder: &Folder,
        cx: &Context,
    ) -> Result<Resource> {
        if self.name.is_empty() {
            return Err("this generator has no `name`").at(span);
        }
        let mut object = node::empty_map(span);
        object.set("apiVersion", node::string("v1", span))?;
        object.set("kind", node::string(kind, span))?;
        if kind == "Secret" {
            object.set(
                "type",
                node::string(given(&self.r#type).map_or("Opaque", |text| text), span),
            )?;
            object.set("data", node::empty_map(span))?;
        } else if let Some(text) = &self.r#type {
            return Err("only a Secret has a `type`").at(&text.span);
        }
        for (key, (bytes, span)) in self.data(kind, folder, cx)?.0 {
            let (section, text) = match str::from_utf8(&bytes) {
                _ if kind == "Secret" => ("data", yaml::base64_lines(&bytes)),
                Ok(text) => ("data", text.to_owned()),
                Err(_) => ("binaryData", yaml::base64_lines(&bytes)),
            };
            let entry = (data_key(key, &span), node::string(text, &span));
            object
                .field_or(section, || node::empty_map(&span))?
                .pairs_mut()?
                .push(entry);
        }
        if common.immutable || self.options.immutable {
            object.set("immutable", node::plain("true", span))?;
        }
        let mut resource = Resource::new(object);
        for (key, text) in [("name", &self.name), ("namespace", &self.namespace)] {
            if !text.is_empty() {
                resource
                    .metadata_mut()?
                    .set(key, node::string(text, span))?;
            }
        }
        for options in [common, &self.options] {
            for (section, pairs) in [
                ("labels", &options.labels),
                ("annotations", &options.annotations),
            ] {
                pairs.iter().try_for_each(|(key, text)| {
                    resource.set_in(section, key, node::string(&**text, &text.span))
                })?;
            }
        }
        resource.history.is_generated = true;
        resource.history.needs_hash =
            !common.disable_name_suffix_hash && !self.options.disable_name_suffix_hash;
        Ok(resource)
    }

    fn data(&self, kind: &str, folder: &Folder, cx: &Context) -> Result<Data> {
        let mut data = Data::default();
        let open = |name: &str| {
            if kind == "Secret" {
                folder.secret_file(name, cx)
            } else {
                folder.file(name, cx)
            }
        };
        for name in self.envs.iter().chain(given(&self.env)) {
            let file = open(name).at(&name.span)?;
            let source = Source::decode(&file.name, file.bytes()?, Secrecy::Secret)?;
            for line in String::from_utf8_lossy(source.bytes())
                .lines()
                .map(str::trim_start)
            {
                let (key, value) = line.split_once('=').unwrap_or((line, ""));
                if !key.is_empty() && !key.starts_with('#') {
                    data.add(key, value.to_owned().into(), &name.span)?;
                }
            }
        }
        for literal in &self.literals {
            let span = if kind == "Secret" {
                masked(&literal.span)
            } else {
                literal.span.clone()
            };
            let pair = literal.split_once('=').filter(|(key, _)| !key.is_empty());
            let (key, value) = pair.ok_or("expected `key=value`").at(&span)?;
            let unquoted = ['"', '\'']
                .into_iter()
                .find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
            data.add(key, unquoted.unwrap_or(value).to_owned().into(), &span)?;
        }
        for entry in &self.files {
            let (key, path) = entry
                .split_once('=')
                .unwrap_or((entry.rsplit('/').next().unwrap_or_default(), entry));
            if key.is_empty() || path.is_empty() || path.contains('=') {
                return Err("expected the path of a file, or `key=path`").at(&entry.span);
            }
            data.add(
                key,
                open(path).and_then(|file| file.bytes()).at(&entry.span)?,
                &entry.span,
            )?;
        }
        Ok(data)
    }
}

impl Data {
    fn add(&mut self, key: &str, value: Bytes, span: &Span) -> Result<()> {
        let Some((_, first)) = self.0.insert(key.into(), (value, span.clone())) else {
            return Ok(());
        };
        Err(Diagnostic::new(format!("the key `{key}` is given twice"))
            .at(span.clone())
            .with_note_at("first at", first))
    }
}

/// kustomize does not quote a generator's key, so `5432` is a number, which cannot be printed as a key.
pub fn data_key(key: String, span: &Span) -> Node {
    let plain = node::plain(&key, span);
    if plain.is_string() {
        node::string(key, span)
    } else {
        plain
    }
}

/// The same position, in a source whose values no message quotes.
fn masked(Span { source, range }: &Span) -> Span {
    Source::new(source.name(), source.bytes().clone(), Secrecy::Secret).span(range.clone())
}
