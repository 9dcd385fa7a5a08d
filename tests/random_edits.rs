//! `diff --base` skips what a change cannot reach. For random edits to a generated Flux repository, it must say
//! the same as with `--all`.
//!
//! `RANDOM_EDITS_SEEDS=100..600` tries other seeds. `RANDOM_EDITS_KEEP=1` keeps the folder of each case that fails.

#[allow(dead_code)]
#[path = "cli/server.rs"]
mod server;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::process::{Command, Output};
use std::{env, fs};

use flate2::Compression;
use flate2::write::GzEncoder;
use regex::Regex;
use serde_json::{Value, json};
use tempfile::TempDir;

use server::{Reply, Server};

const DEFAULT_SEEDS: Range<u64> = 0..40;
const TEAMS: [&str; 3] = ["red", "green", "blue"];

#[test]
fn skipping_gives_the_same_diff_as_rendering_everything() {
    let server = Server::start(|request| serve(&request.path));
    let seeds = seeds();
    let count = seeds.clone().count();
    let mut with_changes = 0;
    let mut with_skips = 0;
    let mut failures = Vec::new();
    for seed in seeds {
        let mut case = Case::generate(seed, &server.address);
        let skipping = case.diff(&[]);
        let complete = case.diff(&["--all"]);
        if (skipping.status, &skipping.stdout) != (complete.status, &complete.stdout) {
            if env::var_os("RANDOM_EDITS_KEEP").is_some() {
                case.folder.disable_cleanup(true);
            }
            failures.push(format!(
                "seed {seed} in {}: {}\n==== skipping: {}\n==== with --all: {}",
                case.folder.path().display(),
                case.edits.join("; "),
                describe(&skipping),
                describe(&complete)
            ));
        }
        if complete.status.code() == Some(1) && !complete.stdout.is_empty() {
            with_changes += 1;
        }
        let summary = String::from_utf8_lossy(&skipping.stderr);
        if summary.contains(" not reached") && !summary.contains(" 0 not reached") {
            with_skips += 1;
        }
    }
    println!("of {count} cases, {with_changes} gave changes and {with_skips} skipped an object");
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    // Two runs that always fail, find nothing or skip nothing would agree too.
    assert!(with_changes * 2 > count, "too few cases gave changes");
    assert!(with_skips * 5 > count, "too few cases skipped an object");
}

#[test]
fn a_shared_base_reaches_a_kustomization_that_a_remote_chart_prints() {
    let server = Server::start(|request| serve(&request.path));
    let mut repository = Repository::new(1, &server.address);
    repository.add_tenant("red", true);
    repository.add_release("red", "syncer", json!({"path": "./extras/red"}));
    repository.list_resources("teams/red", "- ../../bases/web\nnamespace: red\n");
    repository.list_resources("extras/red", "- ../../bases/web\nnamespace: extras\n");

    let output = Case::with_change_to("bases/web/web.yaml", &repository).diff(&[]);
    let text = describe(&output);
    assert_eq!(output.status.code(), Some(1), "{text}");
    assert!(text.contains("~ ConfigMap red/web"), "{text}");
    assert!(text.contains("~ ConfigMap extras/web"), "{text}");
}

/// The release has `flux-system` in its labels and its `sourceRef`, and `local-settings` is absent from there.
#[test]
fn an_absent_optional_object_does_not_fetch_the_charts_of_other_namespaces() {
    let server = Server::start(|request| serve(&request.path));
    let mut repository = Repository::new(1, &server.address);
    repository.add_tenant("red", false);
    repository.add_release("red", "plain", json!({}));

    let output = Case::with_change_to("cluster/about.yaml", &repository).diff(&[]);
    assert_eq!(output.status.code(), Some(1), "{}", describe(&output));
    assert_eq!(server.requests().len(), 0);
}

fn seeds() -> Range<u64> {
    let Ok(text) = env::var("RANDOM_EDITS_SEEDS") else {
        return DEFAULT_SEEDS;
    };
    let (start, end) = text.split_once("..").expect("the seeds are `START..END`");
    start.parse().unwrap()..end.parse().unwrap()
}

fn describe(output: &Output) -> String {
    format!(
        "{}\n{}---- stderr\n{}",
        output.status,
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    )
}

/// A checkout in `fleet/`, whose working tree differs from its one commit.
struct Case {
    folder: TempDir,
    edits: Vec<String>,
}

impl Case {
    /// One side is always sound. An object that fails on both sides and is skipped shows only with `--all`, by design.
    fn generate(seed: u64, address: &str) -> Self {
        let mut repository = Repository::generate(seed, address);
        let mut committed = repository.files.clone();
        let mut edits = Vec::new();
        for _ in 0..repository.random.within(1..4) {
            edits.push(repository.edit());
        }
        let mut working = repository.files.clone();
        if repository.chance(0.25) {
            std::mem::swap(&mut committed, &mut working);
            edits.push("all of that in reverse".into());
        }
        Self {
            edits,
            ..Self::new(&committed, &working, &repository.git_url)
        }
    }

    /// The working tree has another value in one file.
    fn with_change_to(path: &str, repository: &Repository) -> Self {
        let mut working = repository.files.clone();
        working.insert(path.into(), working[path].replace("word", "changed"));
        Self::new(&repository.files, &working, &repository.git_url)
    }

    fn new(committed: &Files, working: &Files, git_url: &str) -> Self {
        let case = Self {
            folder: TempDir::new().unwrap(),
            edits: Vec::new(),
        };
        let top = case.folder.path().join("fleet");
        write_files(&top, committed);
        case.git(&["init", "-q"]);
        case.git(&["remote", "add", "origin", git_url]);
        case.git(&["add", "-A"]);
        case.git(&["commit", "-qm", "base"]);
        for path in committed.keys().filter(|path| !working.contains_key(*path)) {
            remove_file(&top.join(path));
        }
        write_files(&top, working);
        case
    }

    fn git(&self, arguments: &[&str]) {
        let output = Command::new("git")
            .current_dir(self.folder.path().join("fleet"))
            .env("HOME", self.folder.path().join("home"))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
            .args(arguments)
            .output()
            .unwrap();
        assert!(output.status.success(), "git: {}", describe(&output));
    }

    /// With no PATH and a HOME of its own, so that there is no cluster and nothing of this machine's can help.
    fn diff(&self, flags: &[&str]) -> Output {
        Command::new(env!("CARGO_BIN_EXE_kubectl-apptemplate"))
            .current_dir(self.folder.path().join("fleet"))
            .env_clear()
            .env("TZ", "UTC")
            .env("HOME", self.folder.path().join("home"))
            .args(["diff", "-f", "cluster", "--recursive", "--base", "HEAD"])
            .args(flags)
            .output()
            .unwrap()
    }
}

fn write_files(top: &Path, files: &Files) {
    for (path, text) in files {
        let path = top.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}

/// As in git, a folder goes with its last file.
fn remove_file(path: &Path) {
    fs::remove_file(path).unwrap();
    for folder in path.ancestors().skip(1) {
        if fs::remove_dir(folder).is_err() {
            break;
        }
    }
}

/// SplitMix64, so that a seed stands for the same case whatever the versions of the libraries are.
struct Random(u64);

impl Random {
    fn within(&mut self, range: Range<usize>) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut bits = self.0;
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^= bits >> 31;
        range.start + (bits % range.len() as u64) as usize
    }

    fn choose<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.within(0..items.len().max(1)))
    }
}

type Files = BTreeMap<String, String>;

struct Repository {
    files: Files,
    random: Random,
    /// An optional object that is absent wakes each chart that may print it, so some repositories must have none.
    has_optional_values: bool,
    server_url: String,
    git_url: String,
}

impl Repository {
    /// It has no team yet.
    fn new(seed: u64, address: &str) -> Self {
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

    fn generate(seed: u64, address: &str) -> Self {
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

    fn add_cluster(&mut self) {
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

    fn add_infrastructure(&mut self) {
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

    fn add_shared_files(&mut self) {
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
    fn add_tenant(&mut self, team: &str, has_overlay: bool) {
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

    fn add_team(&mut self, team: &str) {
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

    fn add_release(&mut self, team: &str, chart: &str, mut values: Value) {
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

    fn add_app(&mut self, team: &str) {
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

    fn add_overrides(&mut self, team: &str) {
        let values = format!("override: {}\n", self.word());
        let text = values_object(&format!("Secret {team}/overrides"), &values);
        self.write(&format!("values/{team}-overrides.yaml"), text);
    }

    /// Writes a kustomization that lists the files of a folder, and ends with `more`.
    fn list_resources(&mut self, folder: &str, more: &str) {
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

    fn config_map(&mut self, name: &str) -> String {
        let data = json!({"data": {"own": self.word()}});
        object(&format!("v1 ConfigMap {name}"), data)
    }

    /// A value that an edit can find and change.
    fn word(&mut self) -> String {
        format!("word{}", self.random.within(1000..10_000))
    }

    fn chance(&mut self, probability: f64) -> bool {
        (self.random.within(0..100) as f64) < probability * 100.0
    }

    fn write(&mut self, path: &str, text: String) {
        self.files.insert(path.into(), text);
    }
}

/// The edits. Each gives its description, or `None` if this repository has no place for it.
///
/// No edit adds a second copy of an object that a remote chart prints, since only `--all` can know of the first.
impl Repository {
    fn edit(&mut self) -> String {
        loop {
            let done = match self.random.within(0..20) {
                0..6 => self.change_value(),
                6..10 => self.change_setting(),
                10..12 => self.move_namespace(),
                12..14 => self.add_object(),
                14..17 => self.add_absent_file(),
                17 => self.delete_file(),
                18 => self.rename_file(),
                _ => self.break_file(),
            };
            if let Some(description) = done {
                return description;
            }
        }
    }

    fn change_value(&mut self) -> Option<String> {
        let word = self.word();
        self.replace("word[0-9]+", &word)
    }

    fn change_setting(&mut self) -> Option<String> {
        let settings = [
            ("/stable", "/edge"),
            (r#""version":"1.0.0""#, r#""version":"2.0.0""#),
            ("version: 1.0.0", "version: 1.1.0"),
            ("Namespaced", "Cluster"),
            (r#""optional":true"#, r#""optional":false"#),
            ("(red|green|blue)-values", "renamed-values"),
            (
                r#""name":"(plain|exporter|app|red)""#,
                r#""name":"renamed""#,
            ),
            (r#""chart":"exporter""#, r#""chart":"plain""#),
            (r#""chart":"plain""#, r#""chart":"exporter""#),
            ("/teams/(red|blue)", "/teams/green"),
            (r#""name":"charts""#, r#""name":"renamed""#),
            (r#""postBuild":"#, r#""namePrefix":"new-","postBuild":"#),
            (
                r#""postBuild":"#,
                r#""commonMetadata":{"labels":{"new":"label"}},"postBuild":"#,
            ),
            ("(?m)^- .*\n", ""),
        ];
        let (old, new) = self.random.choose(&settings)?;
        self.replace(old, new)
    }

    fn move_namespace(&mut self) -> Option<String> {
        let namespace = self.random.choose(&["red", "green", "elsewhere"])?;
        let field = r#"(amespace"?: ?"?)(red|green|blue)"#;
        self.replace(field, &format!("${{1}}{namespace}"))
    }

    fn add_object(&mut self) -> Option<String> {
        let team = *self.random.choose(&TEAMS[..2])?;
        let before = self.files.clone();
        match self.random.within(0..4) {
            0 => self.add_overrides(team),
            1 => self.add_release(team, "exporter", json!({})),
            2 => {
                let data = json!({"data": {"REGION": self.word()}});
                let text = object("v1 ConfigMap flux-system/local-settings", data);
                self.write("infrastructure/local-settings.yaml", text);
            }
            _ => {
                let folder = self.any_folder()?;
                let text = self.config_map(&format!("{team}/added"));
                self.write(&format!("{folder}/added.yaml"), text);
            }
        }
        let mut files = self.files.iter();
        let (path, _) = files.find(|(path, text)| before.get(*path) != Some(text))?;
        let path = path.clone();
        if !before.contains_key(&path) {
            self.edit_listing(&path, |list, name| {
                list.replace("resources:\n", &format!("resources:\n- {name}\n"))
            });
        }
        Some(format!("add `{path}`"))
    }

    /// These files change a render that never read them, because it looked for them or listed their folder.
    fn add_absent_file(&mut self) -> Option<String> {
        let some_file = self.any_file()?;
        let (folder, name) = some_file.rsplit_once('/')?;
        let (path, text) = match self.random.within(0..7) {
            0 => (
                format!("{folder}/kustomization.yaml"),
                format!("resources:\n- {name}\n"),
            ),
            1 => (".sourceignore".into(), format!("/{some_file}\n")),
            2 => (format!("{folder}/.sourceignore"), format!("{name}\n")),
            3 => ("charts/local/.helmignore".into(), "motd.txt\n".into()),
            4 => ("charts/local/files/more.txt".into(), self.word()),
            5 => (
                "charts/local/templates/more.yaml".into(),
                self.config_map("/more"),
            ),
            _ => (
                format!("{folder}/deeper/more.yaml"),
                self.config_map("red/deeper"),
            ),
        };
        if self.files.contains_key(&path) {
            return None;
        }
        let description = format!("add `{path}` with {text:?}");
        self.write(&path, text);
        Some(description)
    }

    fn delete_file(&mut self) -> Option<String> {
        let path = self.any_file()?;
        self.files.remove(&path);
        if self.chance(0.8) {
            self.edit_listing(&path, |list, name| list.replace(&format!("- {name}\n"), ""));
        }
        Some(format!("delete `{path}`"))
    }

    fn rename_file(&mut self) -> Option<String> {
        let path = self.any_file()?;
        let (own_folder, name) = path.rsplit_once('/')?;
        let folder = match self.chance(0.5) {
            true => own_folder.to_owned(),
            false => self.any_folder()?,
        };
        let new_path = format!("{folder}/a-{name}");
        let text = self.files.remove(&path)?;
        self.write(&new_path, text);
        self.edit_listing(&path, |list, name| list.replace(&format!("- {name}\n"), ""));
        self.edit_listing(&new_path, |list, name| {
            list.replace("resources:\n", &format!("resources:\n- {name}\n"))
        });
        Some(format!("rename `{path}` to `{new_path}`"))
    }

    fn break_file(&mut self) -> Option<String> {
        let path = self.any_file()?;
        self.files.get_mut(&path)?.push_str("\n{{ broken: [\n");
        Some(format!("break `{path}`"))
    }

    /// Replaces one match of the pattern, in any file.
    fn replace(&mut self, pattern: &str, replacement: &str) -> Option<String> {
        let pattern = Regex::new(pattern).unwrap();
        let mut places = Vec::new();
        for (path, text) in &self.files {
            let matches = pattern.find_iter(text);
            places.extend(matches.map(|found| (path.clone(), found.range())));
        }
        let (path, range) = self.random.choose(&places)?.clone();
        let text = self.files.get_mut(&path)?;
        let old = text[range.clone()].to_owned();
        let new = pattern.replace(&old, replacement);
        text.replace_range(range, &new);
        (new != old).then(|| format!("replace {old:?} by {new:?} in `{path}`"))
    }

    /// Changes the kustomization beside a file, if there is one. `change` gets its text and the file's name.
    fn edit_listing(&mut self, path: &str, change: impl Fn(&str, &str) -> String) {
        if let Some((folder, name)) = path.rsplit_once('/')
            && let Some(list) = self.files.get_mut(&format!("{folder}/kustomization.yaml"))
        {
            *list = change(list, name);
        }
    }

    fn any_file(&mut self) -> Option<String> {
        let paths: Vec<_> = self.files.keys().collect();
        Some(self.random.choose(&paths)?.to_string())
    }

    fn any_folder(&mut self) -> Option<String> {
        Some(self.any_file()?.rsplit_once('/')?.0.to_owned())
    }
}

/// `header` is `API_VERSION KIND NAMESPACE/NAME`, where the namespace may be empty.
fn object(header: &str, fields: Value) -> String {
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

fn kustomization(name: &str, folder: &str, mut spec: Value) -> String {
    spec["path"] = format!("./{folder}").into();
    spec["sourceRef"] = checkout_reference();
    object(
        &format!("kustomize.toolkit.fluxcd.io/v1 Kustomization flux-system/{name}"),
        json!({"spec": spec}),
    )
}

fn checkout_reference() -> Value {
    json!({"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"})
}

fn substitution() -> Value {
    json!({"substituteFrom": [
        {"kind": "ConfigMap", "name": "settings"},
        {"kind": "ConfigMap", "name": "local-settings", "optional": true},
    ]})
}

fn values_object(kind_and_name: &str, values: &str) -> String {
    let field = match kind_and_name.starts_with("Secret") {
        true => "stringData",
        false => "data",
    };
    let fields = json!({field: {"values.yaml": values}});
    object(&format!("v1 {kind_and_name}"), fields)
}

fn chart_yaml(name: &str, version: &str) -> String {
    format!("apiVersion: v2\nname: {name}\nversion: {version}\n")
}

/// It ends inside `data`, so that more keys can follow.
const VALUES_TEMPLATE: &str = "apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-release
data:
  version: {{ .Chart.Version }}
  values: {{ toJson .Values | quote }}
";

/// It ends inside `data`, so that more keys can follow.
const APP_TEMPLATE: &str = r#"#@ load("@ytt:data", "data")
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: from-app
data:
  values.yaml: #@ "fromApp: " + data.values.shared
"#;

/// The charts of the server, each with the template that it has beside [`VALUES_TEMPLATE`].
const SERVED_CHARTS: [(&str, &str); 3] = [
    (
        "plain",
        "apiVersion: example.com/v1
kind: Widget
metadata:
  name: {{ .Release.Namespace }}-{{ .Release.Name }}
",
    ),
    (
        "exporter",
        "apiVersion: v1
kind: ConfigMap
metadata:
  name: from-{{ .Release.Name }}
data:
  values.yaml: 'exported: {{ .Values.own }}-{{ .Values.shared }}'
",
    ),
    (
        "syncer",
        "apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: extras
spec:
  path: {{ .Values.path }}
  sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
",
    ),
];

/// Each top folder is a Helm repository with content of its own, and also has the archive of an App.
fn serve(path: &str) -> Reply {
    let (channel, file) = path[1..].split_once('/').unwrap_or_default();
    let channel_line = format!("  channel: {channel}\n");
    if file == "app.tgz" {
        let template = format!("{APP_TEMPLATE}{channel_line}");
        return Reply::Body(archive(&[("config.yaml", template)]));
    }
    let mut entries = json!({});
    for (name, template) in SERVED_CHARTS {
        let mut versions = Vec::new();
        for version in ["1.0.0", "2.0.0"] {
            let own_file = format!("{name}-{version}.tgz");
            if file == own_file {
                let values = format!("{VALUES_TEMPLATE}{channel_line}");
                return Reply::Body(archive(&[
                    ("chart/Chart.yaml", chart_yaml(name, version)),
                    ("chart/templates/values.yaml", values),
                    ("chart/templates/own.yaml", template.into()),
                ]));
            }
            versions.push(json!({"name": name, "version": version, "urls": [own_file]}));
        }
        entries[name] = versions.into();
    }
    if file != "index.yaml" {
        return Reply::status(404);
    }
    let index = json!({"apiVersion": "v1", "entries": entries});
    Reply::Body(index.to_string().into())
}

fn archive(files: &[(&str, String)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (path, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        builder
            .append_data(&mut header, path, text.as_bytes())
            .unwrap();
    }
    builder.into_inner().unwrap().finish().unwrap()
}
