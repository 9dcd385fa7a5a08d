//! What a file case cannot show of `check`, or what would tie it to the wording of an API server's rules.

use assert_cmd::Command;
use serde_json::{Value, json};

use crate::diff::commit;
use crate::sandbox::{CHART_YAML, Run, Sandbox};
use crate::server::{Reply, Server};

const FORMATS: [&str; 5] = ["text", "json", "github", "junit", "sarif"];
const GEAR: &str =
    "apiVersion: parts.example/v1\nkind: Gear\nmetadata: {name: a}\nspec: {teeth: many}\n";
const TEMPLATE: &str = "apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  port: {{ .Values.port }}
";

fn gear_schema(teeth: &str) -> Value {
    let spec = json!({"type": "object", "properties": {"teeth": {"type": teeth}}});
    json!({"type": "object", "properties": {"spec": spec}})
}

fn gear_definition(teeth: &str) -> Value {
    let schema = json!({"openAPIV3Schema": gear_schema(teeth)});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "gears.parts.example"},
        "spec": {
            "group": "parts.example",
            "scope": "Namespaced",
            "names": {"kind": "Gear", "plural": "gears"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}

fn release(name: &str, chart: &str, more: &str) -> String {
    format!(
        "---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: {name}}}
spec:
  interval: 1h
  chart: {{spec: {{chart: {chart}, sourceRef: {{kind: GitRepository, name: repo}}}}}}
  {more}
"
    )
}

fn report(sandbox: &Sandbox, arguments: &str) -> Value {
    parsed(sandbox.run(&format!("check {arguments} -o json")))
}

fn parsed(run: Run) -> Value {
    let report: Value = serde_json::from_str(&run.stdout).expect(&run.stderr);
    assert_eq!(run.status, Some((report["passed"] == false).into()));
    report
}

/// "RULE FILE:LINE" for each finding.
fn places(report: &Value) -> Vec<String> {
    let findings = report["findings"].as_array().unwrap().iter();
    findings
        .map(|it| format!("{} {}", it["rule"].as_str().unwrap(), place(it)))
        .collect()
}

fn place(holder: &Value) -> String {
    let location = &holder["location"];
    format!(
        "{}:{}",
        location["file"].as_str().unwrap_or_default(),
        location["line"]
    )
}

#[test]
fn a_fault_that_a_template_repeats_is_said_once_with_each_value() {
    let sandbox = Sandbox::with_template(TEMPLATE);
    let releases = [("a", "80"), ("b", "http"), ("c", "443")]
        .map(|(name, port)| release(name, "chart", &format!("values: {{port: {port}}}")));
    sandbox.write("releases.yaml", releases.concat());
    let report = report(&sandbox, "-f releases.yaml --source . --offline");
    assert_eq!(places(&report), ["wrong-type chart/templates/t.yaml:6"]);
    let finding = &report["findings"][0];
    let notes: Vec<_> = finding["notes"]
        .as_array()
        .unwrap()
        .iter()
        .map(place)
        .collect();
    assert_eq!(notes[..2], ["releases.yaml:8", "releases.yaml:24"]);
    let owners = finding["in"].as_array().unwrap().iter();
    assert!(owners.map(|it| &it["owner"]["name"]).eq(["a", "c"].iter()));
}

#[test]
fn an_annotation_goes_to_the_value_if_the_template_is_not_the_users() {
    let sandbox = Sandbox::new();
    let files = [
        ("shop/Chart.yaml", CHART_YAML),
        ("shop/templates/t.yaml", TEMPLATE),
    ];
    sandbox
        .write(
            "shop.tgz",
            crate::archives::archive(&files.map(|(name, text)| (name, text.as_bytes()))),
        )
        .write("values.yaml", "# The port.\nport: 80\n");
    let run = sandbox.run("check --chart shop.tgz --values values.yaml --offline -o github");
    assert!(
        run.stdout.starts_with("::error file=values.yaml,line=2,"),
        "{}",
        run.stdout
    );
    assert!(run.stdout.contains("templates/t.yaml:6"), "{}", run.stdout);
}

#[test]
fn a_malformed_name_in_a_pipe_does_not_hide_the_other_objects() {
    let sandbox = Sandbox::new();
    let object = |name, data| {
        format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata: {data}\n")
    };
    let mut command: Command = sandbox.command();
    command
        .args(["check", "-f", "-", "--offline", "-o", "json"])
        .write_stdin(object("[a]", "{}") + &object("b", "{port: 80}"));
    let places = places(&parsed(Run::of(&mut command)));
    assert_eq!(places.first().unwrap(), "wrong-type standard input:4");
    assert_eq!(places.last().unwrap(), "wrong-type standard input:10");
}

#[test]
fn schemas_are_found_in_each_layout() {
    let schema = gear_schema("integer").to_string();
    let definition = gear_definition("integer").to_string();
    let list = format!("kind: List\nitems: [{definition}]\n");
    for (name, content, is_found) in [
        ("parts.example/gear_v1.json", &schema, true),
        ("gear_v1.json", &schema, true),
        ("master-standalone/gear-parts-v1.json", &schema, true),
        ("parts.example_gear_v1.json", &schema, true),
        ("crds/gears.json", &definition, true),
        ("all.yaml", &list, true),
        ("other.example/gear_v1.json", &schema, false),
        ("parts.example/gear_v2.json", &schema, false),
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .write("gear.yaml", GEAR)
            .write(&format!("schemas/{name}"), content);
        let report = report(&sandbox, "-f gear.yaml --schemas schemas --offline");
        assert_eq!(report["passed"], !is_found, "{name}");
        assert_eq!(report["checked"], u8::from(is_found), "{name}");
    }
}

#[test]
fn schemas_that_cannot_be_used_are_refused() {
    let sandbox = Sandbox::new();
    sandbox
        .write("gear.yaml", GEAR)
        .write("broken/gear_v1.json", "{\"type\": [");
    for (path, words) in [
        ("absent", "cannot read `absent`"),
        ("gear.yaml", "holds no CustomResourceDefinition"),
        ("broken", "broken/gear_v1.json:"),
    ] {
        sandbox
            .run(&format!("check -f gear.yaml --schemas {path} --offline"))
            .assert_refused(words);
    }
}

#[test]
fn a_definition_counts_in_its_own_cluster_and_before_the_flag() {
    let sandbox = Sandbox::with_template(GEAR);
    let remote = "kubeConfig: {secretRef: {name: edge}}";
    let releases = [
        release("crds", "crds", ""),
        release("here", "chart", ""),
        release("there", "chart", remote),
    ];
    sandbox
        .write("crds/Chart.yaml", CHART_YAML)
        .write(
            "crds/crds/gear.yaml",
            gear_definition("integer").to_string(),
        )
        .write("lax.json", gear_definition("string").to_string())
        .write("releases.yaml", releases.concat());
    for (flags, without_schema) in [("", 1), ("--schemas lax.json", 0)] {
        let report = report(
            &sandbox,
            &format!("-f releases.yaml --source . --offline {flags}"),
        );
        assert_eq!(places(&report), ["wrong-type chart/templates/t.yaml:4"]);
        let subjects = report["findings"][0]["in"].as_array().unwrap().iter();
        assert!(subjects.map(|it| &it["owner"]["name"]).eq(["here"].iter()));
        assert_eq!(
            report["withoutSchema"].as_array().unwrap().len(),
            without_schema
        );
    }
}

#[test]
fn the_cluster_gives_definitions_only_when_asked() {
    let server = Server::start(|request| {
        let body = match request.path.as_str() {
            "/version" => json!({"gitVersion": "v1.31.4"}),
            "/api" => json!({"versions": ["v1"]}),
            "/apis" => json!({"groups": [{"versions": [{"groupVersion": "parts.example/v1"}]}]}),
            "/apis/parts.example/v1" => json!({"resources": [{"name": "gears", "kind": "Gear"}]}),
            path if path.ends_with("/gears.parts.example") => gear_definition("integer"),
            _ => return Reply::status(404),
        };
        Reply::Body(body.to_string().into())
    });
    let sandbox = Sandbox::new();
    sandbox
        .write("gear.yaml", GEAR)
        .write_kubeconfig(&format!("http://{}", server.address), "");
    assert_eq!(report(&sandbox, "-f gear.yaml")["checked"], 0);
    assert!(server.requests().is_empty());
    let report = report(&sandbox, "-f gear.yaml --cluster-schemas");
    assert_eq!(places(&report), ["wrong-type gear.yaml:4"]);
    assert_eq!(report["kubeVersion"], "1.31.4");
}

#[test]
fn against_a_base_only_new_findings_count() {
    let sandbox = Sandbox::with_template(TEMPLATE);
    let old = release("old", "chart", "values: {port: 80}") + &release("broken", "absent", "");
    sandbox.write("releases.yaml", &old);
    commit(&sandbox);
    let arguments = "-f releases.yaml --source . --offline --base HEAD";
    sandbox.write(
        "chart/templates/t.yaml",
        format!("# Every line moves.\n{TEMPLATE}"),
    );
    let run = sandbox.run(&format!("check {arguments}"));
    assert!(
        run.stderr
            .contains("not checked: HelmRelease default/broken"),
        "{}",
        run.stderr
    );
    assert_eq!(run.output(), "");

    sandbox.write(
        "releases.yaml",
        release("new", "chart", "values: {port: 81}") + &old,
    );
    let report = report(&sandbox, arguments);
    assert_eq!(places(&report), ["wrong-type chart/templates/t.yaml:7"]);
    assert_eq!(report["findings"][0]["in"].as_array().unwrap().len(), 1);
    assert_eq!(report["atBase"], 2);
}

#[test]
fn no_format_shows_a_secret() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: values}\nstringData:\n  values.yaml: '{password: qz7vkwx9-jjyy}'\n";
    let app = |stages: &str| {
        format!(
            "{secret}---\napiVersion: kappctrl.k14s.io/v1alpha1\nkind: App\nmetadata: {{name: shop}}\n\
             spec:\n  template: [helmTemplate: {{valuesFrom: [secretRef: {{name: values}}]}}{stages}]\n"
        )
    };
    let word = "{{ .Values.password | upper | replace `-` `_` }}";
    let object = |name: &str, rest: &str| {
        format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\n{rest}\n")
    };
    let templates = [
        object(word, ""),
        object("a", &format!("{word}: 1")),
        object("a", &format!("data: {{ {word}: 1 }}")),
        format!("apiVersion: parts.example/v1\nkind: {word}\nmetadata: {{name: a}}\n"),
    ];
    for template in templates {
        for stages in ["", ", ytt: {}"] {
            let sandbox = Sandbox::with_template(&template);
            sandbox.write("app.yaml", app(stages));
            let printed = |flags: &str| {
                let run = sandbox.run(&format!(
                    "check -f app.yaml --source chart --offline {flags}"
                ));
                (run.stdout + &run.stderr).to_lowercase()
            };
            assert!(printed("--show-secrets").contains("qz7vkwx9"), "{template}");
            for format in FORMATS {
                let text = printed(&format!("-o {format}"));
                assert!(!text.contains("qz7vk") && !text.contains("jjyy"), "{text}");
            }
        }
    }
}

#[test]
fn the_line_of_a_secret_is_quoted_without_its_value() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "secret.yaml",
        "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  pin: 918273\n",
    );
    let run = sandbox.run("check -f secret.yaml --offline");
    assert!(
        run.stdout.contains("pin: ***") && !run.stdout.contains("918273"),
        "{}",
        run.stdout
    );
}

#[test]
fn an_api_of_a_later_release_is_an_error_only_for_a_given_version() {
    let sandbox = Sandbox::new();
    let object = |api| format!("apiVersion: {api}\nmetadata: {{name: a}}\n");
    sandbox
        .write(
            "new.yaml",
            object("admissionregistration.k8s.io/v1\nkind: MutatingAdmissionPolicy"),
        )
        .write("wrong.yaml", object("apps/v2\nkind: Deployment"));
    for (arguments, level) in [
        ("new.yaml", "warning"),
        ("new.yaml --kube-version 1.34", "error"),
        ("wrong.yaml", "error"),
    ] {
        let finding = &report(&sandbox, &format!("--offline -f {arguments}"))["findings"][0];
        assert_eq!(
            [&finding["rule"], &finding["level"]],
            ["unserved-api", level],
            "{arguments}"
        );
    }
}

#[test]
fn a_value_is_found_although_a_template_has_copied_it_as_text() {
    let template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n{{ .Values.body | toJson | fromJson | toYaml }}\n";
    let sandbox = Sandbox::with_template(template);
    let values = "values:\n    other: {port: 80}\n    body:\n      data: {port: 80}";
    sandbox.write("release.yaml", release("a", "chart", values));
    let report = report(
        &sandbox,
        "-f release.yaml --source . --offline --ignore unread-value",
    );
    assert_eq!(places(&report), ["wrong-type chart/templates/t.yaml:4"]);
    assert_eq!(place(&report["findings"][0]["notes"][0]), "release.yaml:11");
}

#[test]
fn a_part_of_a_secret_is_not_named_as_a_variable() {
    let sandbox = Sandbox::new();
    let spec = "{interval: 1h, prune: true, path: app, sourceRef: {kind: GitRepository, name: repo}, postBuild: {substitute: {A: a}}}";
    let head =
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: a}";
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  password: k9${qz7vkwx}j\n";
    sandbox
        .write("entry.yaml", format!("{head}\nspec: {spec}\n"))
        .write("app/secret.yaml", secret);
    let printed = |flags: &str| {
        sandbox
            .run(&format!("check -f entry.yaml --source . --offline {flags}"))
            .output()
    };
    assert!(printed("--show-secrets").contains("`qz7vkwx` is not set"));
    for format in FORMATS {
        let text = printed(&format!("-o {format}"));
        assert!(
            text.contains("unset-variable") && !text.contains("qz7"),
            "{text}"
        );
    }
}

#[test]
fn what_a_plain_manifest_generates_fails_only_a_recursive_check() {
    let sandbox = Sandbox::new();
    let source = "{repoURL: 'https://git.example/fleet', path: app}";
    let spec = format!("{{project: a, source: {source}, destination: {{name: in-cluster}}}}");
    sandbox.write(
        "set.yaml",
        format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: a}}\nspec:\n  \
             generators: [list: {{elements: [name: Not_A_Name]}}]\n  \
             template: {{metadata: {{name: '{{{{name}}}}'}}, spec: {spec}}}\n"
        ),
    );
    for (flags, level) in [("", "warning"), ("-R --ignore render-failed", "error")] {
        let finding = &report(&sandbox, &format!("-f set.yaml --offline {flags}"))["findings"][0];
        assert_eq!(
            [&finding["rule"], &finding["level"]],
            ["invalid-name", level]
        );
    }
}
