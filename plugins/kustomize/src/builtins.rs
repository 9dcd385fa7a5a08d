//! `generators`, `transformers` and `validators`: objects that configure a built-in step directly.
//!
//! Such a step changes only the `fieldSpecs` that it is given.

use std::rc::Rc;

use base::{At, Diagnostic, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use stage::Cause;
use yaml::{Matching, Preset, Spanned};

use crate::build::{Build, Gathered, Layer, draft, edit};
use crate::config::FieldSpec;
use crate::generate::{self, Behavior, Chart, ChartGlobals, Generator, GeneratorOptions};
use crate::kustomization::{Pairs, Text, given};
use crate::node::Edit;
use crate::patch::{self, Patch};
use crate::provenance::Provenance;
use crate::resource::{Id, Resource, check_unique};
use crate::roster::Roster;
use crate::transform::{self, Affix, Image, Namespace, Replacement, Replicas, ValueAdd};
use crate::{read, write};

/// The fields of the transformers that have no type of their own.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Fields {
    field_specs: Option<Vec<FieldSpec>>,
    labels: Pairs,
    annotations: Pairs,
    prefix: Option<Text>,
    suffix: Option<Text>,
    image_tag: Image,
    replica: Replicas,
    replacements: Vec<Spanned<Replacement>>,
    paths: Vec<Text>,
    patches: Option<Text>,
    json_op: Option<Text>,
}

pub fn generate(build: &mut Build, layer: &Layer, all: &mut Vec<Resource>) -> Result<()> {
    for config in configs(build, layer, &layer.own.generators)? {
        let (id, span, folder) = (config.id(), &config.span(), layer.folder);
        let (made, behavior) = match id.kind {
            "ConfigMapGenerator" | "SecretGenerator" => {
                let generator = fields::<Generator>(&config)?.or_named(id.name, id.namespace);
                let kind = id.kind.trim_end_matches("Generator");
                (
                    vec![generator.make(
                        kind,
                        &GeneratorOptions::default(),
                        span,
                        folder,
                        build.cx,
                    )?],
                    generator.behavior(),
                )
            }
            "HelmChartInflationGenerator" => {
                let home = fields::<ChartGlobals>(&config)?.chart_home;
                (
                    fields::<Chart>(&config)?.render(&home, None, span, folder, build.cx)?,
                    Behavior::Create,
                )
            }
            kind => return Err(format!("there is no built-in generator `{kind}` here")).at(span),
        };
        generate::absorb(
            &mut Roster::new(all),
            build.admit(made, provenance(&config)),
            behavior,
        )?;
        draft(build.cx, edit("the generator", span), all);
    }
    Ok(())
}

pub fn transform(
    build: &mut Build,
    layer: &Layer,
    entries: &[Text],
    all: &mut Vec<Resource>,
) -> Result<()> {
    let configs = configs(build, layer, entries)?;
    draft(build.cx, Cause::Stage, all);
    for config in configs {
        run(&config, build, layer, all).at(&config.span())?;
        transform::note(all, provenance(&config));
        draft(build.cx, edit("the transformer", &config.span()), all);
    }
    Ok(())
}

/// A validator is a transformer that must change nothing.
pub fn validate(build: &mut Build, layer: &Layer, all: &[Resource]) -> Result<()> {
    let Some(first) = layer.own.validators.first() else {
        return Ok(());
    };
    let printed = |all: &[Resource]| {
        write::stream(all.iter().map(|it| &it.node), false).map(|(text, _)| text)
    };
    let mut copies = all.to_vec();
    transform(build, layer, &layer.own.validators, &mut copies)?;
    if printed(all)? == printed(&copies)? {
        Ok(())
    } else {
        Err("a validator changes the objects").at(&first.span)
    }
}

fn run(config: &Resource, build: &mut Build, layer: &Layer, all: &mut Vec<Resource>) -> Result<()> {
    let (it, span, folder) = (fields::<Fields>(config)?, &config.span(), layer.folder);
    let specs = it.field_specs.as_deref().unwrap_or_default();
    match config.id().kind {
        "AnnotationsTransformer" => transform::add_pairs(&it.annotations, specs, all),
        "LabelTransformer" => transform::add_pairs(&it.labels, specs, all),
        "HashTransformer" => generate::add_hashes(all),
        "ImageTagTransformer" => it.image_tag.apply(
            span,
            specs,
            &mut Roster::new(all),
            &mut Default::default(),
            build.cx,
        ),
        "ReplicaCountTransformer" => it.replica.apply(span, specs, &mut Roster::new(all)),
        "ReplacementTransformer" => {
            transform::replace_each(&it.replacements, all, folder, build.cx)
        }
        "ValueAddTransformer" => fields::<ValueAdd>(config)?.apply(span, all, folder, build.cx),
        "NamespaceTransformer" => {
            let namespace: Option<Text> = config
                .metadata("namespace")
                .map(yaml::from_node)
                .transpose()?;
            given(&namespace).map_or(Ok(()), |namespace| {
                fields::<Namespace>(config)?.apply(namespace, specs, all)
            })
        }
        kind @ ("PrefixTransformer" | "SuffixTransformer" | "PrefixSuffixTransformer") => {
            it.field_specs
                .as_ref()
                .ok_or("this transformer needs `fieldSpecs`")?;
            for (name, affix, text) in [
                ("Prefix", Affix::Prefix, &it.prefix),
                ("Suffix", Affix::Suffix, &it.suffix),
            ] {
                given(text)
                    .filter(|_| kind.contains(name))
                    .map_or(Ok(()), |text| affix.apply(text, specs, all))?;
            }
            Ok(())
        }
        "PatchTransformer" => {
            fields::<Patch>(config)?.apply(span, &mut Roster::new(all), folder, build)
        }
        "PatchJson6902Transformer" => Patch {
            patch: it.json_op,
            ..fields(config)?
        }
        .apply_as_json6902(span, &mut Roster::new(all), folder, build.cx),
        "PatchStrategicMergeTransformer" => patch::merge_each(
            &[it.paths, Vec::from_iter(it.patches)].concat(),
            &mut Roster::new(all),
            folder,
            build,
        ),
        kind => Err(format!("there is no built-in transformer `{kind}` here").into()),
    }
}

/// Those that stand in the kustomization itself come first. A folder is built, and gives its objects.
fn configs(build: &mut Build, layer: &Layer, entries: &[Text]) -> Result<Vec<Resource>> {
    let (mut configs, mut listed) = (Vec::new(), Gathered::default());
    for entry in entries {
        match read::inline_resources(entry)? {
            Some(inline) => {
                configs.extend(build.admit(inline, layer.provenance_of(layer.folder.file_name)))
            }
            None => build.gather(std::slice::from_ref(entry), layer, &mut listed)?,
        }
    }
    configs.append(&mut listed.resources);
    check_unique(&configs)?;
    for config in &mut configs {
        if config.node.text_of("apiVersion") != "builtin" {
            return Err(Diagnostic::new(format!(
                "`{}` is a plugin, and only built-in ones run here",
                config.id().kind
            ))
            .at(config.span())
            .with_help("a KRM function can run in an `exec` stage"));
        }
        write::restyle(&mut config.node, |text| Preset::KYAML.style_of(text))?;
    }
    Ok(configs)
}

fn fields<T: DeserializeOwned>(config: &Resource) -> Result<T> {
    yaml::from_node_as(&config.node, Matching::Loose)
}

fn provenance(config: &Resource) -> Option<Rc<Provenance>> {
    let Id {
        kind,
        name,
        namespace,
        ..
    } = config.id();
    config
        .history
        .provenance
        .first()
        .map(|file| file.of_builtin(kind, name, namespace))
}
