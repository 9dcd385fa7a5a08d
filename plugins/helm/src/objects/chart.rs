//! `.Chart`, which is a plain map in Helm 4.

use gotemplate::{Map, MapType, Value};

use crate::chart::Dependency;
use crate::dialect::Dialect;
use crate::instance::Instance;

pub fn chart_object(instance: &Instance, is_root: bool, dialect: &Dialect) -> Value {
    let metadata = &instance.chart.metadata;
    let maintainer = |details: &[String; 3]| {
        Map::from_iter(
            ["Name", "Email", "URL"]
                .into_iter()
                .zip(details.iter().map(text)),
        )
        .into()
    };
    let annotations =
        metadata
            .annotations
            .as_ref()
            .map_or(Map::nil(MapType::STRINGS), |annotations| {
                annotations
                    .iter()
                    .map(|(key, value)| (key.as_str(), text(value)))
                    .collect::<Map>()
                    .as_type(MapType::STRINGS)
            });
    let fields = [
        ("APIVersion", text(&metadata.api_version)),
        ("Name", text(&instance.name)),
        ("Version", text(instance.version)),
        ("Type", text(&metadata.chart_type)),
        ("KubeVersion", text(&metadata.kube_version)),
        ("Keywords", list(&metadata.keywords, text)),
        ("Sources", list(&metadata.sources, text)),
        ("Maintainers", list(&metadata.maintainers, maintainer)),
        ("Annotations", annotations.into()),
        ("Deprecated", metadata.deprecated.into()),
        (
            "Dependencies",
            list(
                instance.dependencies.as_deref().unwrap_or_default(),
                dependency,
            ),
        ),
        ("IsRoot", is_root.into()),
    ];
    let chart: Map = fields
        .into_iter()
        .chain(
            metadata
                .texts
                .iter()
                .map(|(name, value)| (*name, text(value))),
        )
        .collect();
    if dialect.tiller_version.is_some() {
        chart.insert("ApiVersion", text(&metadata.api_version));
        chart.insert("Engine", text(&metadata.engine));
        chart.insert("TillerVersion", text(&metadata.tiller_version));
    }
    if dialect.has_chart_struct {
        super::chart_struct::chart_struct(&chart)
    } else {
        chart.into()
    }
}

fn dependency(dependency: &Dependency) -> Value {
    let imports = list(&dependency.imports, |import| {
        Map::from_iter([
            ("child", text(&import.child)),
            ("parent", text(&import.parent)),
        ])
        .as_type(MapType::STRINGS)
        .into()
    });
    let fields = [
        ("Name", text(&dependency.name)),
        ("Version", text(&dependency.version)),
        ("Repository", text(&dependency.repository)),
        ("Condition", text(&dependency.condition)),
        ("Tags", list(&dependency.tags, text)),
        ("Enabled", dependency.enabled.into()),
        ("ImportValues", imports),
        ("Alias", text(&dependency.alias)),
    ];
    Map::from_iter(fields).into()
}

fn text(text: impl AsRef<str>) -> Value {
    text.as_ref().into()
}

fn list<'a, T>(items: &'a [T], convert: impl Fn(&'a T) -> Value) -> Value {
    items.iter().map(convert).collect::<Vec<_>>().into()
}
