//! `.Chart` in Helm 3: a struct. A misspelt field is an error, and its JSON leaves out what is empty.

use gotemplate::{Field, List, ListType, Map, Object, Text, Value};

/// The names in templates and in JSON.
type Names = &'static [(&'static str, &'static str)];

const METADATA: Names = &[
    ("Name", "name"),
    ("Home", "home"),
    ("Sources", "sources"),
    ("Version", "version"),
    ("Description", "description"),
    ("Keywords", "keywords"),
    ("Maintainers", "maintainers"),
    ("Icon", "icon"),
    ("APIVersion", "apiVersion"),
    ("Condition", "condition"),
    ("Tags", "tags"),
    ("AppVersion", "appVersion"),
    ("Deprecated", "deprecated"),
    ("Annotations", "annotations"),
    ("KubeVersion", "kubeVersion"),
    ("Dependencies", "dependencies"),
    ("Type", "type"),
    ("IsRoot", "IsRoot"),
];
const MAINTAINER: Names = &[("Name", "name"), ("Email", "email"), ("URL", "url")];
const DEPENDENCY: Names = &[
    ("Name", "name"),
    ("Version", "version"),
    ("Repository", "repository"),
    ("Condition", "condition"),
    ("Tags", "tags"),
    ("Enabled", "enabled"),
    ("ImportValues", "import-values"),
    ("Alias", "alias"),
];
const KEPT_WHEN_EMPTY: [&str; 2] = ["Repository", "IsRoot"];

#[derive(Clone)]
struct Struct(&'static str, Vec<Field>);

/// From the map that it is in Helm 4.
pub fn chart_struct(chart: &Map) -> Value {
    let mut whole = Struct::new("struct { chart.Metadata; IsRoot bool }", METADATA, chart);
    let metadata = Struct("chart.Metadata", whole.1[..METADATA.len() - 1].to_vec());
    whole.1.push(Field {
        name: "Metadata",
        json_name: "",
        value: Value::object(metadata),
    });
    Value::object(whole)
}

impl Struct {
    fn new(type_name: &'static str, names: Names, map: &Map) -> Self {
        let field = |&(name, json_name): &(&'static str, &'static str)| {
            let value = match (name, map.get(&Text::from(name)).unwrap_or(Value::Nil)) {
                (_, Value::List(list)) if list.items().is_empty() => {
                    List::nil(ListType::Any).into()
                }
                ("Maintainers", list) => Self::each("*chart.Maintainer", MAINTAINER, list),
                ("Dependencies", list) => Self::each("*chart.Dependency", DEPENDENCY, list),
                (_, value) => value,
            };
            Field {
                name,
                json_name: if value.is_true() || KEPT_WHEN_EMPTY.contains(&name) {
                    json_name
                } else {
                    ""
                },
                value,
            }
        };
        Self(type_name, names.iter().map(field).collect())
    }

    fn each(type_name: &'static str, names: Names, list: Value) -> Value {
        let Value::List(list) = list else { return list };
        let item = |item: &Value| match item {
            Value::Map(map) => Value::object(Self::new(type_name, names, map)),
            other => other.clone(),
        };
        list.items().iter().map(item).collect::<Vec<_>>().into()
    }
}

impl Object for Struct {
    fn type_name(&self) -> &'static str {
        self.0
    }

    fn fields(&self) -> Vec<Field> {
        self.1.clone()
    }
}
