//! Builds a kustomization: its resources first, then its generators, components and transformers.

use std::rc::Rc;

use base::{At, Result, Source, Span, bail};
use stage::{Cause, Context};

use crate::config::{Config, FieldSpec, Row};
use crate::folder::{Folder, Found};
use crate::generate::{self, Behavior};
use crate::kustomization::{Kustomization, Text};
use crate::listed::{self, Listed};
use crate::openapi::OpenApi;
use crate::provenance::{self, Provenance};
use crate::resource::{Resource, check_unique};
use crate::roster::Roster;
use crate::transform::{self, Affix, ImageHolders, Namespace};
use crate::vars::Vars;
use crate::{builtins, order, patch, read, references, write};

const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";

/// What lasts for a whole build.
pub struct Build<'a> {
    pub cx: &'a Context<'a>,
    pub openapi: OpenApi,
}

/// One kustomization within a build.
pub struct Layer<'a> {
    pub folder: &'a Folder,
    pub own: &'a Kustomization,
    /// For charts that name none: its own, or that of the nearest overlay.
    pub namespace: Option<&'a Text>,
    /// That of the folder. `None` without `buildMetadata`.
    pub provenance: Option<Provenance>,
}

/// What a base hands to its overlay.
#[derive(Default)]
pub struct Gathered {
    pub resources: Vec<Resource>,
    config: Config,
    vars: Vars,
}

impl<'a> Build<'a> {
    /// The objects of `stream` come before the kustomization's own resources.
    pub fn run(
        folder: &Folder,
        own: &Kustomization,
        stream: Option<&Source>,
        cx: &'a Context,
    ) -> Result<Vec<Resource>> {
        let mut build = Self {
            cx,
            openapi: OpenApi::default(),
        };
        build.openapi.choose(&own.openapi, folder, cx)?;
        let provenance = (!own.build_metadata.is_empty()).then(Provenance::default);
        let layer = Layer {
            folder,
            own,
            namespace: own.namespace.as_ref(),
            provenance,
        };
        let mut gathered = Gathered::default();
        if let Some(stream) = stream {
            gathered.resources = build.admit(read::resources(stream)?, layer.provenance_of("-"));
        }
        build.apply(&layer, &mut gathered)?;

        let Gathered {
            mut resources,
            config,
            vars,
        } = gathered;
        generate::add_hashes(&mut resources)?;
        draft(cx, Cause::Edit("the hash of its content", None), &resources);
        references::update(&mut resources, &config)?;
        draft(
            cx,
            Cause::Edit("the new name of an object that it refers to", None),
            &resources,
        );
        vars.substitute(&mut resources, &config, cx)?;
        draft(cx, Cause::Edit("`vars`", None), &resources);
        resources.iter().try_for_each(read::check_names)?;
        resources.retain(|resource| {
            resource
                .annotation(LOCAL_CONFIG)
                .is_none_or(|value| value == "false")
        });
        check_unique(&resources)?;
        order::sort(&mut resources, own.sort_options.as_ref())?;
        resources
            .iter_mut()
            .try_for_each(|resource| provenance::annotate(resource, &own.build_metadata))?;
        Ok(resources)
    }

    fn apply(&mut self, layer: &Layer, gathered: &mut Gathered) -> Result<()> {
        let own = layer.own;
        self.gather(&own.resources, layer, gathered)?;
        check_unique(&gathered.resources)?;
        draft(self.cx, Cause::Stage, &gathered.resources);
        gathered.config.extend(own, layer.folder, self.cx)?;
        self.generate(layer, &mut gathered.resources)?;
        for entry in &own.components {
            match layer.folder.find(entry, self.cx).at(&entry.span)? {
                Found::File(file) => {
                    Err(format!("`{}` is a file, but a component is a folder", file.name).into())
                }
                Found::Folder(folder) => self.descend(folder, entry, true, layer, gathered),
            }
            .map_err(|error| error.called_from("in the component listed at", entry.span.clone()))?;
        }
        self.transform(layer, &gathered.config, &mut gathered.resources)?;
        builtins::transform(self, layer, &own.transformers, &mut gathered.resources)?;
        builtins::validate(self, layer, &gathered.resources)?;
        own.vars
            .iter()
            .try_for_each(|var| gathered.vars.declare(var, &mut gathered.resources))
    }

    /// Adds each file's objects, and what each base builds.
    pub fn gather(
        &mut self,
        entries: &[Text],
        layer: &Layer,
        gathered: &mut Gathered,
    ) -> Result<()> {
        for (entry, listed) in entries
            .iter()
            .zip(listed::read(entries, layer.folder, self.cx))
        {
            let _level = self.cx.budget.enter().at(&entry.span)?;
            let in_list = |error| listed::blame(error, entry);
            match listed? {
                Listed::Documents(documents) => {
                    let resources = read::from_documents(documents).map_err(in_list)?;
                    draft(self.cx, Cause::Source, &resources);
                    gathered
                        .resources
                        .extend(self.admit(resources, layer.provenance_of(entry)));
                }
                Listed::Base(folder) => {
                    let mut base = Gathered::default();
                    self.descend(folder, entry, false, layer, &mut base)
                        .map_err(in_list)?;
                    gathered.resources.append(&mut base.resources);
                    gathered.config.merge(base.config).map_err(in_list)?;
                    gathered.vars.absorb(base.vars).map_err(in_list)?;
                }
            }
        }
        Ok(())
    }

    fn descend(
        &mut self,
        folder: Folder,
        entry: &str,
        is_component: bool,
        from: &Layer,
        gathered: &mut Gathered,
    ) -> Result<()> {
        let _level = self.cx.budget.enter()?;
        let (folder, own) = &folder.with_kustomization()?;
        match (is_component, own.is_component()) {
            (true, false) => bail!(
                "`{}` is not of the kind `Component`; list it under `resources`",
                folder.name()
            ),
            (false, true) => bail!(
                "`{}` is a Component; list it under `components`",
                folder.name()
            ),
            _ => self.openapi.choose(&own.openapi, folder, self.cx)?,
        }
        let namespace = own.namespace.as_ref().or(from.namespace);
        let provenance = from
            .provenance
            .as_ref()
            .map(|provenance| provenance.join(entry));
        self.apply(
            &Layer {
                folder,
                own,
                namespace,
                provenance,
            },
            gathered,
        )
    }

    /// Every object and patch enters the build through here.
    pub fn admit(
        &mut self,
        mut resources: Vec<Resource>,
        origin: Option<Rc<Provenance>>,
    ) -> Vec<Resource> {
        for resource in &mut resources {
            self.openapi.note(resource);
            resource.history.needs_hash |=
                resource.annotation(provenance::NEEDS_HASH) == Some("enabled");
            resource.history.provenance.extend(origin.clone());
        }
        resources
    }

    fn generate(&mut self, layer: &Layer, resources: &mut Vec<Resource>) -> Result<()> {
        let Layer { own, folder, .. } = layer;
        let mut roster = Roster::drafting(resources, self.cx);
        for (kind, generators) in [
            ("ConfigMap", &own.config_map_generator),
            ("Secret", &own.secret_generator),
        ] {
            for generator in generators {
                let made = generator.make(
                    kind,
                    &own.generator_options,
                    &generator.span,
                    folder,
                    self.cx,
                )?;
                let made = self.admit(
                    vec![made],
                    layer.provenance_of_builtin(&format!("{kind}Generator")),
                );
                generate::absorb(&mut roster, made, generator.behavior())?;
                roster.draft(edit("the generator", &generator.span));
            }
        }
        for chart in &own.helm_charts {
            let home = own
                .helm_globals
                .as_ref()
                .map_or("", |globals| &globals.chart_home);
            let made = chart.render(home, layer.namespace, &chart.span, folder, self.cx)?;
            let made = self.admit(
                made,
                layer.provenance_of_builtin("HelmChartInflationGenerator"),
            );
            generate::absorb(&mut roster, made, Behavior::Create)?;
            roster.draft(edit("the chart", &chart.span));
        }
        roster.finish();
        builtins::generate(self, layer, resources)
    }

    /// The order is fixed, whatever that of the fields.
    fn transform(&mut self, layer: &Layer, config: &Config, all: &mut Vec<Resource>) -> Result<()> {
        let Layer { own, folder, .. } = layer;
        let cx = self.cx;
        let done = |kind: &str, what, span: Option<&Span>, all: &mut [Resource]| {
            transform::note(all, layer.provenance_of_builtin(kind));
            draft(cx, Cause::Edit(what, span.cloned()), all);
        };
        let entry_done = |kind: &str, cause: Cause, roster: &mut Roster| {
            transform::note(roster.all_mut(), layer.provenance_of_builtin(kind));
            roster.draft(cause);
        };
        let mut roster = Roster::drafting(all, cx);
        if !own.patches_strategic_merge.is_empty() {
            patch::merge_each(&own.patches_strategic_merge, &mut roster, folder, self)?;
            let cause = Cause::Edit("the patch", None);
            entry_done("PatchStrategicMergeTransformer", cause, &mut roster);
        }
        for patch in &own.patches {
            patch.apply(&patch.span, &mut roster, folder, self)?;
            entry_done(
                "PatchTransformer",
                edit("the patch", &patch.span),
                &mut roster,
            );
        }
        roster.finish();
        if let Some(namespace) = &own.namespace {
            Namespace::default().apply(namespace, &config.namespace, all)?;
            done(
                "NamespaceTransformer",
                "`namespace`",
                Some(&namespace.span),
                all,
            );
        }
        if let Some(prefix) = &own.name_prefix {
            Affix::Prefix.apply(prefix, &config.name_prefix, all)?;
            done("PrefixTransformer", "`namePrefix`", Some(&prefix.span), all);
        }
        if let Some(suffix) = &own.name_suffix {
            Affix::Suffix.apply(suffix, &config.name_suffix, all)?;
            done("SuffixTransformer", "`nameSuffix`", Some(&suffix.span), all);
        }
        for labels in &own.labels {
            let (mut specs, own_labels) = (
                labels.fields.clone(),
                [FieldSpec::everywhere("metadata/labels")],
            );
            let further: &[&[_]] = match (labels.include_selectors, labels.include_templates) {
                (true, _) => &[&config.labels, &config.common_labels],
                (false, true) => &[&config.labels, &config.template_labels, &own_labels],
                (false, false) => &[&config.labels, &own_labels],
            };
            further
                .iter()
                .try_for_each(|more| FieldSpec::merge(&mut specs, more))
                .at(&labels.span)?;
            transform::add_pairs(&labels.pairs, &specs, all)?;
            done("LabelTransformer", "`labels`", Some(&labels.span), all);
        }
        if !own.labels.is_empty() || !own.common_labels.is_empty() {
            transform::add_pairs(&own.common_labels, &config.common_labels, all)?;
            done("LabelTransformer", "`commonLabels`", None, all);
        }
        if !own.common_annotations.is_empty() {
            transform::add_pairs(&own.common_annotations, &config.common_annotations, all)?;
            done("AnnotationsTransformer", "`commonAnnotations`", None, all);
        }
        let mut roster = Roster::drafting(all, cx);
        for patch in &own.patches_json6902 {
            patch.apply_as_json6902(&patch.span, &mut roster, folder, cx)?;
            let cause = edit("the patch", &patch.span);
            entry_done("PatchJson6902Transformer", cause, &mut roster);
        }
        for replicas in &own.replicas {
            replicas.apply(&replicas.span, &config.replicas, &mut roster)?;
            let cause = edit("`replicas`", &replicas.span);
            entry_done("ReplicaCountTransformer", cause, &mut roster);
        }
        let holders = &mut ImageHolders::default();
        for image in &own.images {
            image.apply(&image.span, &config.images, &mut roster, holders, cx)?;
            entry_done(
                "ImageTagTransformer",
                edit("`images`", &image.span),
                &mut roster,
            );
        }
        roster.finish();
        if !own.replacements.is_empty() {
            transform::replace_each(&own.replacements, all, folder, self.cx)?;
            done("ReplacementTransformer", "the replacement", None, all);
        }
        Ok(())
    }
}

pub fn edit(what: &'static str, span: &Span) -> Cause {
    Cause::Edit(what, Some(span.clone()))
}

/// For `explain`.
pub fn draft(cx: &Context, cause: Cause, all: &[Resource]) {
    let Some(journal) = cx.journal else { return };
    journal.draft(cause, |follows| {
        write::draft(all.iter().map(|resource| &resource.node), follows)
    });
}

impl Layer<'_> {
    pub fn provenance_of(&self, entry: &str) -> Option<Rc<Provenance>> {
        self.provenance
            .as_ref()
            .map(|folder| folder.join(entry).into())
    }

    fn provenance_of_builtin(&self, kind: &str) -> Option<Rc<Provenance>> {
        self.provenance_of(self.folder.file_name)
            .map(|file| file.of_builtin(kind, "", ""))
    }
}
