//! The kustomize, jsonnet, jinja and exec stages: their examples, and inputs that are endless, huge or saved in odd ways.

use crate::archives::archive;
use crate::sandbox::{CHART_YAML, Run, Sandbox};
use crate::server::{Reply, Server};

const SERVICE: &str = "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\n";

fn render(stage: &str, file: &str, content: impl AsRef<[u8]>, flags: &str) -> Run {
    Sandbox::with_app("", stage)
        .write(file, content)
        .render(&format!("-f app.yaml --source . {flags}"))
}

fn example(name: &str) -> String {
    let arguments = format!(
        "render -f examples/{name}/app.yaml --source examples/{name} --allow-exec --as-deployed=false"
    );
    let sandbox = Sandbox::new();
    let mut command = sandbox.command();
    command
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .env("PATH", "/usr/bin:/bin");
    Run::of(command.args(arguments.split(' '))).output()
}

#[test]
fn the_examples() {
    assert_eq!(
        example("kustomize"),
        include_str!("../../testdata/kustomize.expected.yaml")
    );
    assert_eq!(
        example("cue"),
        include_str!("../../testdata/cue.expected.yaml")
    );
    assert_eq!(
        example("jsonnet"),
        include_str!("../../testdata/jsonnet.expected.yaml")
    );
    assert_eq!(
        example("jinja"),
        include_str!("../../testdata/jinja.expected.yaml")
    );
}

#[test]
fn each_way_of_saving() {
    let kustomization = "configMapGenerator:\n- name: c\n  literals:\n  - |\n    a=é\n    b\n";
    for (stage, file, text) in [
        ("kustomize: {path: .}", "kustomization.yaml", kustomization),
        (
            "kustomize: {configMapGenerator: [{name: c, envs: [a.env]}]}",
            "a.env",
            "a=é\nb=1\n",
        ),
        (
            "cue: {}",
            "a.cue",
            "package a\nkind: \"\"\"\n  é\n  b\n  \"\"\"\n",
        ),
        (
            "jsonnet: {}",
            "main.jsonnet",
            "{kind: |||\n  é\n  b\n|||}\n",
        ),
        (
            "jinja: {}",
            "t.j2",
            "{% set text %}é\nb{% endset %}\nkind: {{ text | b64encode }}\n",
        ),
    ] {
        let clean = render(stage, file, text, "").output();
        let utf16 = format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        for saved in [
            text.replace('\n', "\r\n").into_bytes(),
            format!("\u{feff}{text}").into(),
            utf16,
        ] {
            assert_eq!(render(stage, file, saved, "").output(), clean, "{file}");
        }
    }
}

#[test]
fn k_finds_bases_above_the_working_directory() {
    let sandbox = Sandbox::new();
    sandbox
        .write("base/kustomization.yaml", "resources: [a.yaml]")
        .write("base/a.yaml", SERVICE);
    sandbox.write("envs/live/kustomization.yaml", "resources: [../../base]");
    sandbox
        .write(
            "base/around/kustomization.yaml",
            "resources: [../../base/around/a.yaml]",
        )
        .write("base/around/a.yaml", SERVICE);
    for folder in ["envs/live", "base/around"] {
        let run = Run::of(
            sandbox
                .command()
                .current_dir(sandbox.path(folder))
                .args(["render", "-k", "."]),
        );
        assert_eq!(run.output(), SERVICE);
    }
}

#[test]
fn a_kustomization_fetches_files_and_charts() {
    let server = Server::start(|request| match &*request.path {
        "/releases/v1/web.yaml" => Reply::Body(SERVICE.into()),
        "/index.yaml" => Reply::Body(
            "{apiVersion: v1, entries: {shop: [{name: shop, version: 1.0.0, urls: [shop.tgz]}]}}"
                .into(),
        ),
        "/shop.tgz" => Reply::Body(archive(&[
            ("shop/Chart.yaml", CHART_YAML.as_bytes()),
            (
                "shop/templates/t.yaml",
                b"{kind: Shop, metadata: {name: {{ .Values.name }} }}",
            ),
        ])),
        _ => Reply::status(404),
    });
    let (sandbox, url) = (Sandbox::new(), format!("http://{}", server.address));
    let chart =
        format!("{{name: shop, repo: '{url}', version: 1.0.0, valuesInline: {{name: given}}}}");
    sandbox.write(
        "k/kustomization.yaml",
        format!("resources: ['{url}/releases/v1/web.yaml']\nhelmCharts: [{chart}]"),
    );
    sandbox
        .render("-k k --offline")
        .assert_refused("k/kustomization.yaml:1:");
    assert!(server.requests().is_empty());
    assert_eq!(
        sandbox.render("-k k").output(),
        format!("{SERVICE}---\nkind: Shop\nmetadata:\n  name: given\n")
    );
    sandbox.write(
        "k/kustomization.yaml",
        format!("resources: ['{url}/releases/v1/absent.yaml']"),
    );
    sandbox
        .render("-k k")
        .assert_refused("absent.yaml answered 404");
}

#[test]
fn a_generator_takes_bytes_that_are_not_text() {
    let stage = "kustomize: {configMapGenerator: [{name: c, files: [icon]}]}";
    assert!(
        render(stage, "icon", b"\xff\x00", "")
            .output()
            .contains("binaryData:\n  icon: /wA=\n")
    );
}

#[test]
fn patches_and_replacements_that_grow_without_end() {
    let kustomize = |fields: String| {
        render(
            &format!("kustomize: {{resources: [a.yaml], {fields}}}"),
            "a.yaml",
            SERVICE,
            "",
        )
    };
    let patch =
        |operations: String| format!("patches: [{{target: {{}}, patch: '--- [{operations}]'}}]");
    let replace = |paths: String| {
        let target = format!("{{select: {{}}, options: {{create: true}}, fieldPaths: [{paths}]}}");
        format!("replacements: [{{source: {{fieldPath: metadata}}, targets: [{target}]}}]")
    };
    let copies = (0..100).map(|n| format!("{{op: copy, from: /metadata, path: /metadata/k{n}}},"));
    kustomize(patch(copies.collect())).assert_refused("too large");
    kustomize(replace(
        (0..100).map(|n| format!("metadata.k{n},")).collect(),
    ))
    .assert_refused("too large");
    let sinking = "{op: add, path: /t, value: {}}, {op: move, from: /d, path: /t/d}, {op: move, from: /t, path: /d},";
    kustomize(patch(format!(
        "{{op: add, path: /d, value: 1}}, {}",
        sinking.repeat(2000)
    )))
    .assert_refused("too deep");
    let nested = format!("{}1{}", "{d: ".repeat(50), "}".repeat(50));
    let deeper = (0..100).map(|n| {
        format!(
            "{{op: add, path: {}/d, value: {nested}}},",
            "/d".repeat(50 * n)
        )
    });
    kustomize(patch(deeper.collect())).assert_refused("too deep");
    let field = format!("{{path: {}a, create: true}}", "a/".repeat(100_000));
    kustomize(format!("labels: [{{pairs: {{a: b}}, fields: [{field}]}}]"))
        .assert_refused("200 steps");
}

#[test]
fn jsonnet_without_end() {
    let jsonnet = |text: &str, flags| render("jsonnet: {}", "main.jsonnet", text, flags);
    jsonnet("local f(n) = 1 + f(n); f(0)", "").assert_refused("nest more than");
    jsonnet("import 'main.jsonnet'", "").assert_refused("depends on itself");
    jsonnet("{kind: 'A', a: self}", "").assert_refused("nest");
    jsonnet(
        &format!("{}{}", "[".repeat(1_000_000), "]".repeat(1_000_000)),
        "",
    )
    .assert_refused("nest");
    jsonnet(&format!("{}1", "if true then ".repeat(1_000_000)), "").assert_refused("nest");
    jsonnet(&format!("{}'deepest'", "error ".repeat(9_900)), "").assert_refused("deepest");
    jsonnet(
        "local f(n) = n == 0 || f(n - 1) && f(n - 1); f(99)",
        "--timeout 100ms",
    )
    .assert_refused("ran out of time");
}

#[test]
fn jinja_without_end() {
    let jinja = |text: &str| render("jinja: {}", "t.j2", text, "");
    jinja(&format!(
        "{{% if 0 %}}{}{{% endif %}}",
        "{% elif 0 %}".repeat(1_000_000)
    ))
    .assert_refused("may hold");
    jinja("{% set n = namespace() %}{% set n.a = n %}{{ n }}").assert_refused("nests more than");
    jinja("{% include 't.j2' %}").assert_refused("recursion limit");
    jinja(&format!("{{{{ {}1 }}}}", "(".repeat(10_000))).assert_refused("recursion limit");
    jinja(&format!("{{{{ 1{} }}}}", " + 1".repeat(1_000_000))).assert_refused("longer than");
    jinja(&format!("{{{{ '}}}}'{} }}}}", " ~ 1".repeat(1_000_000))).assert_refused("longer than");
    jinja("{% set n = namespace(s='a') %}{% for _ in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}")
        .assert_refused("too");
}

#[cfg(unix)]
mod unix {
    use super::*;

    #[test]
    fn the_exec_example() {
        assert!(example("exec").contains("  shop: mirror.example/shop:1.4.0\n"));
    }

    #[test]
    fn a_timeout_ends_the_program() {
        let sandbox = Sandbox::with_app(
            "",
            "exec: {command: [/bin/sh, -c, 'echo $$ >pid; exec /bin/sleep 600']}",
        );
        sandbox
            .render("-f app.yaml --source . --allow-exec --timeout 2s")
            .assert_refused("app.yaml:6:");
        let probe = format!(
            "kill -0 {}",
            std::fs::read_to_string(sandbox.path("pid")).unwrap()
        );
        assert!(
            !std::process::Command::new("/bin/sh")
                .args(["-c", &probe])
                .output()
                .unwrap()
                .status
                .success()
        );
    }

    #[test]
    fn a_program_may_write_while_it_reads() {
        let large = format!("---\nkind: A\ntext: {}\n", "a".repeat(1 << 20));
        let stages = "ytt: {paths: [a.yml]}, exec: {command: [/bin/cat]}";
        assert_eq!(
            render(stages, "a.yml", &large, "--allow-exec").output(),
            large
        );
    }

    #[test]
    fn a_link_does_not_lift_the_load_restriction() {
        let sandbox = Sandbox::new();
        sandbox
            .write("k/kustomization.yaml", "resources: [a.yaml]")
            .write("a.yaml", SERVICE);
        std::os::unix::fs::symlink("../a.yaml", sandbox.path("k/a.yaml")).unwrap();
        sandbox.render("-k k").assert_refused("is not in or below");
    }
}
