//! A source that a config management plugin renders. That is a program of the cluster's, so it is refused unless the
//! user says which plain build it runs.

use base::{At, Diagnostic, Result, Secrecy, Source, bail};
use engine::Loaded;
use serde::Deserialize;
use serde::de::IgnoredAny;
use yaml::{Node, Spanned};

use super::chart::{self, Parameter};
use super::words::Words;
use super::{Opened, kustomization};
use crate::spec::Text;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    name: String,
    env: Vec<Variable>,
    _parameters: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Variable {
    name: String,
    value: Text,
}

pub(super) fn load(opened: &mut Opened, block: &Node) -> Result<Loaded> {
    let Fields { name, env, .. } = opened.view.read(block)?;
    let stand_ins = &opened.application.argocd.options.plugins;
    let named = stand_ins
        .iter()
        .rfind(|stand_in| stand_in.name.as_ref() == Some(&name));
    let Some(stand_in) =
        named.or_else(|| stand_ins.iter().rfind(|stand_in| stand_in.name.is_none()))
    else {
        let (subject, prefix) = match name.as_str() {
            "" => ("this `plugin`".into(), String::new()),
            _ => (format!("the plugin `{name}`"), format!("{name}=")),
        };
        let message = format!("{subject} is a program of Argo CD's, which cannot be run here");
        let help = format!(
            "if it is a plain build, say so, \
             as in `--argocd-plugin '{prefix}kustomize --enable-helm'`"
        );
        return Err(Diagnostic::new(message)
            .at(block.span.clone())
            .with_help(help));
    };
    let mut further = Vec::new();
    for Variable { name, value } in env {
        further.push((
            format!("ARGOCD_ENV_{name}"),
            opened.variables.expand(&value)?.value,
        ));
    }
    opened.variables.further = further;
    let flag = Source::of_flag("--argocd-plugin", stand_in.options.clone(), Secrecy::Public);
    let options = Spanned {
        value: stand_in.options.clone(),
        span: flag.span(0..flag.bytes().len()),
    };
    if stand_in.is_helm {
        chart::load(opened, &helm_fields(&options, opened).at(&options.span)?)
    } else {
        kustomization::load(opened, kustomization::Fields::default(), Some(&options))
    }
}

/// The fields that stand for these options of `helm template`.
fn helm_fields(options: &Text, opened: &Opened) -> Result<chart::Fields> {
    let text = |value: &str| Spanned {
        value: value.to_owned(),
        span: options.span.clone(),
    };
    let mut fields = chart::Fields::default();
    fields.skip_crds = true;
    let mut words = Words::new(options);
    while let Some(option) = words.next_option() {
        match option {
            "--include-crds" => fields.skip_crds = !words.is_on(),
            "--skip-tests" => fields.skip_tests = words.is_on(),
            "--skip-schema-validation" => fields.skip_schema_validation = words.is_on(),
            "--values" | "-f" => fields.value_files.push(text(words.value()?)),
            "--name-template" => {
                fields.release_name = Some(opened.variables.expand(&text(words.value()?))?)
            }
            "--namespace" | "-n" => {
                fields.namespace = opened.variables.expand(&text(words.value()?))?.value
            }
            "--set" | "--set-string" => {
                let (name, value) = words.value()?.split_once('=').ok_or("expected KEY=VALUE")?;
                fields.parameters.push(Parameter {
                    name: text(name),
                    value: Some(text(value)),
                    force_string: option == "--set-string",
                });
            }
            other => bail!("the option `{other}` of `helm template` is not supported"),
        }
    }
    Ok(fields)
}
