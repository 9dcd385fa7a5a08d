//! A Flux repository, generated from a seed.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::{Value, json};

pub const TEAMS: [&str; 3] = ["red", "green", "blue"];

/// SplitMix64, so that a seed stands for the same case whatever the versions of the libraries are.
pub struct Random(pub u64);

impl Random {
    pub fn within(&mut self, range: Range<usize>) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut bits = self.0;
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^= bits >> 31;
        range.start + (bits % range.len() as u64) as usize
    }

    pub fn choose<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.within(0..items.len().max(1)))
    }
}

pub type Files = BTreeMap<String, String>;

pub struct Repository {
    pub files: Files,
    pub random: Random,
    /// An optional object that is absent wakes each chart that may print it, so some repositories must have none.
    pub has_optional_values: bool,
    pub server_url: String,
    pub git_url: String,
}

impl Repository {
    /// It has no team yet.
    pub fn new(seed: u64, address: &str) -> Self {
        let mut repository = Self {
            files: Files::new(),
            random: Random(seed),
            has_optional_values: seed.is_multiple_of(2),
            server_url: format!("http://{address}"),
            git_url: format!("http://{address}/fleet.git"),
        };
        repository.add_cluster();
        repository.add_infrastructure();
        repository.add_shared_files();
        repository
    }

    pub fn generate(seed: u64, address: &str) -> Self {
        let mut repository = Self::new(seed, address);
        for team in &TEAMS[..repository.random.within(2..TEAMS.len() + 1)] {
            repository.add_team(team);
        }
        for folder in ["cluster", "infrastructure", "tenants", "values"] {
            if repository.chance(0.4) {
                repository.list_resources(folder, "");
            }
        }
        repository
    }

    pub fn add_cluster(&mut self) {
        let source = object(
            "source.toolkit.fluxcd.io/v1 GitRepository flux-system/flux-system",
            json!({"spec": {"url": self.git_url, "ref": {"branch": "main"}}}),
        );
        let root = kustomization("flux-system", "cluster", json!({}));
        self.write("cluster/sync.yaml", source + &root);
        let infrastructure = kustomization("infrastructure", "infrastructure", json!({}));
        self.write("cluster/infrastructure.yaml", infrastructure);
        for name in ["tenants", "values"] {
            let mut fields = json!({"dependsOn": [{"name": "infrastructure"}]});
            if name == "values" {
                fields["postBuild"] = substitution();
            }
            let text = kustomization(name, name, fields);
            self.write(&format!("cluster/{name}.yaml"), text);
        }
        let note = self.config_map("flux-system/about");
        self.write("cluster/about.yaml", note);
    }

    pub fn add_infrastructure(&mut self) {
        let charts = object(
            "source.toolkit.fluxcd.io/v1 HelmRepository flux-system/charts",
            json!({"spec": {"url": format!("{}/stable", self.server_url)}}),
        );
        self.write("infrastructure/charts.yaml", charts);
        let data = json!({"data": {"REGION": self.word(), "TIER": self.word()}});
        let settings = object("v1 ConfigMap flux-system/settings", data);
        self.write("infrastructure/settings.yaml", settings);
        let names = json!({"kind": "Widget", "plural": "widgets"});
        let definition = object(
            "apiextensions.k8s.io/v1 CustomResourceDefinition /widgets.example.com",
            json!({"spec": {"group": "example.com", "scope": "Namespaced", "names": names}}),
        );
        self.write("infrastructure/widgets.yaml", definition);
    }

    pub fn add_shared_files(&mut self) {
        let data = json!({"data": {"own": self.word(), "region": "${REGION}"}});
        self.write("bases/web/web.yaml", object("v1 ConfigMap /web", data));
        self.list_resources("bases/web", "");

        let dependencies =
            "dependencies: [{name: library, version: '*', repository: 'file://../library'}]\n";
        self.write(
            "charts/local/Chart.yaml",
            chart_yaml("local", "1.0.0") + dependencies,
        );
        self.write("charts/library/Chart.yaml", chart_yaml("library", "1.0.0"));
        let template = self.config_map("/library");
        self.write("charts/library/templates/library.yaml", template);
        let values = format!("profile: {}\n", self.word());
        self.write("profiles/small.yaml", values);
        let values = format!("default: {}\n", self.word());
        self.write("charts/local/values.yaml", values);
        let template = format!(
            "{VALUES_TEMPLATE}  own: {}\n  files: {{{{ (.Files.Glob \"files/*\").AsConfig | quote }}}}\n",
            self.word()
        );
        self.write("charts/local/templates/values.yaml", template);
        let text = self.word();
        self.write("charts/local/files/motd.txt", text);
    }

    /// A team has a Kustomization that another one prints, and its values come from a third.
    pub fn add_tenant(&mut self, team: &str, has_overlay: bool) {
        let folder = format!("teams/{team}");
        let mut fields = json!({"postBuild": substitution()});
        if !has_overlay {
            fields["targetNamespace"] = team.into();
        }
        let text = kustomization(team, &folder, fields);
        self.write(&format!("tenants/{team}.yaml"), text);

        let values = format!("shared: {}\ntier: ${{TIER}}\n", self.word());
        let values = values_object(&format!("ConfigMap {team}/{team}-values"), &values);
        self.write(&format!("values/{team}.yaml"), values);
    }

    pub fn add_team(&mut self, team: &str) {
        let folder = format!("teams/{team}");
        let has_overlay = self.chance(0.6);
        self.add_tenant(team, has_overlay);
        if self.chance(0.3) {
            self.add_overrides(team);
        }

        let notes = self.config_map("/notes");
        self.write(&format!("{folder}/notes.yaml"), notes);
        if self.chance(0.4) {
            self.add_release(team, "exporter", json!({}));
        }
        for chart in ["local", "plain"] {
            if self.chance(0.8) {
                self.add_release(team, chart, json!({}));
            }
        }
        if self.chance(0.3) {
            let extra = self.config_map(&format!("{team}/extra"));
            self.write(&format!("extras/{team}/extra.yaml"), extra);
            if self.chance(0.5) {
                let more = format!("- ../../bases/web\nnamespace: {team}-extras\n");
                self.list_resources(&format!("extras/{team}"), &more);
            }
            self.add_release(team, "syncer", json!({"path": format!("./extras/{team}")}));
        }
        if self.chance(0.4) {
            self.add_app(team);
        }
        if has_overlay {
            self.list_resources(&folder, &format!("- ../../bases/web\nnamespace: {team}\n"));
        }
    }

    pub fn add_release(&mut self, team: &str, chart: &str, mut values: Value) {
        let mut chart_spec = match chart {
            "local" => json!({"chart": "./charts/local", "sourceRef": checkout_reference()}),
            _ => json!({
                "chart": chart,
                "version": "1.0.0",
                "sourceRef": {"kind": "HelmRepository", "name": "charts", "namespace": "flux-system"},
            }),
        };
        if chart == "local" && self.chance(0.4) {
            chart_spec["valuesFiles"] = json!(["charts/local/values.yaml", "profiles/small.yaml"]);
        }
        let mut references = Vec::new();
        if self.chance(0.6) {
            references.push(json!({"kind": "ConfigMap", "name": format!("{team}-values")}));
        }
        let has_exporter = self
            .files
            .contains_key(&format!("teams/{team}/exporter.yaml"));
        if has_exporter && chart != "exporter" && self.chance(0.5) {
            references.push(json!({"kind": "ConfigMap", "name": "from-exporter"}));
        }
        if self.has_optional_values && self.chance(0.5) {
            references.push(json!({"kind": "Secret", "name": "overrides", "optional": true}));
        }
        // The chart `exporter` and a fetched App print these, so nothing in the checkout shows where they come from.
        for name in ["from-exporter", "from-app"] {
            if self.has_optional_values && chart != "exporter" && self.chance(0.4) {
                references.push(json!({"kind": "ConfigMap", "name": name, "optional": true}));
            }
        }
        values["own"] = self.word().into();
        let spec =
            json!({"chart": {"spec": chart_spec}, "values": values, "valuesFrom": references});
        let text = object(
            &format!("helm.toolkit.fluxcd.io/v2 HelmRelease /{chart}"),
            json!({"spec": spec}),
        );
        self.write(&format!("teams/{team}/{chart}.yaml"), text);
    }

    pub fn add_app(&mut self, team: &str) {
        let fetch = if self.chance(0.5) {
            let template = format!("{APP_TEMPLATE}  own: {}\n", self.word());
            self.write(&format!("apps/{team}/config.yaml"), template);
            let folder = format!("apps/{team}");
            json!({"git": {"url": self.git_url, "ref": "origin/main", "subPath": folder}})
        } else {
            json!({"http": {"url": format!("{}/stable/app.tgz", self.server_url)}})
        };
        let ytt = json!({"valuesFrom": [{"configMapRef": {"name": format!("{team}-values")}}]});
        let spec = json!({
            "fetch": [fetch],
            "template": [{"ytt": ytt}],
            "deploy": [{"kapp": {"intoNs": team}}],
        });
        let text = object("kappctrl.k14s.io/v1alpha1 App /app", json!({"spec": spec}));
        self.write(&format!("teams/{team}/app.yaml"), text);
    }

    pub fn add_overrides(&mut self, team: &str) {
        let values = format!("override: {}\n", self.word());
        let text = values_object(&format!("Secret {team}/overrides"), &values);
        self.write(&format!("values/{team}-overrides.yaml"), text);
    }

    /// Writes a kustomization that lists the files of a folder, and ends with `more`.
    pub fn list_resources(&mut self, folder: &str, more: &str) {
        let mut text = String::from("resources:\n");
        for path in self.files.keys() {
            if let Some(name) = path.strip_prefix(&format!("{folder}/"))
                && name != "kustomization.yaml"
            {
                text += &format!("- {name}\n");
            }
        }
        self.write(&format!("{folder}/kustomization.yaml"), text + more);
    }

    pub fn config_map(&mut self, name: &str) -> String {
        let data = json!({"data": {"own": self.word()}});
        object(&format!("v1 ConfigMap {name}"), data)
    }

    /// A value that an edit can find and change.
    pub fn word(&mut self) -> String {
        format!("word{}", self.random.within(1000..10_000))
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        (self.random.within(0..100) as f64) < probability * 100.0
    }

    pub fn write(&mut self, path: &str, text: String) {
        self.files.insert(path.into(), text);
    }
}

/// `header` is `API_VERSION KIND NAMESPACE/NAME`, where the namespace may be empty.
pub fn object(header: &str, fields: Value) -> String {
    let words: Vec<_> = header.split(' ').collect();
    let (namespace, name) = words[2].split_once('/').unwrap();
    let mut object = json!({"apiVersion": words[0], "kind": words[1], "metadata": {"name": name}});
    if !namespace.is_empty() {
        object["metadata"]["namespace"] = namespace.into();
    }
    for (key, value) in fields.as_object().unwrap() {
        object[key] = value.clone();
    }
    format!("---\n{object}\n")
}

pub fn kustomization(name: &str, folder: &str, mut spec: Value) -> String {
    spec["path"] = format!("./{folder}").into();
    spec["sourceRef"] = checkout_reference();
    object(
        &format!("kustomize.toolkit.fluxcd.io/v1 Kustomization flux-system/{name}"),
        json!({"spec": spec}),
    )
}

pub fn checkout_reference() -> Value {
    json!({"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"})
}

pub fn substitution() -> Value {
    json!({"substituteFrom": [
        {"kind": "ConfigMap", "name": "settings"},
        {"kind": "ConfigMap", "name": "local-settings", "optional": true},
    ]})
}

pub fn values_object(kind_and_name: &str, values: &str) -> String {
    let field = match kind_and_name.starts_with("Secret") {
        true => "stringData",
        false => "data",
    };
    let fields = json!({field: {"values.yaml": values}});
    object(&format!("v1 {kind_and_name}"), fields)
}

pub fn chart_yaml(name: &str, version: &str) -> String {
    format!("apiVersion: v2\nname: {name}\nversion: {version}\n")
}

/// It ends inside `data`, so that more keys can follow.
pub const VALUES_TEMPLATE: &str = "apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-release
data:
  version: {{ .Chart.Version }}
  values: {{ toJson .Values | quote }}
";

/// It ends inside `data`, so that more keys can follow.
pub const APP_TEMPLATE: &str = r#"#@ load("@ytt:data", "data")
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: from-app
data:
  values.yaml: #@ "fromApp: " + data.values.shared
"#;
