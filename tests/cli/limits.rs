//! Inputs too large for a file case, each of which must be refused rather than crash.

use std::collections::BTreeMap;

use serde_json::json;

use crate::sandbox::{CHART_YAML, Run, Sandbox};

fn render(template: &str) -> Run {
    Sandbox::with_template(template).render("--chart chart")
}

#[test]
fn deep_syntax() {
    render(&format!("{{{{ {} }}}}", "(".repeat(100_000)))
        .assert_refused("nest more than 1000 deep");
    render(&format!("{{{{ 1 {} }}}}", "| print ".repeat(100_000)))
        .assert_refused("nest more than 1000 deep");
    render(&"{{ if 1 }}".repeat(100_000)).assert_refused("nest more than 1000 deep");
    render(&format!("a: {}", "[".repeat(100_000))).assert_refused("nest more than 1000 deep");
}

#[test]
fn recursion_through_each_kind_of_call() {
    let in_parentheses = format!(r#"{}include "r" .{}"#, "(".repeat(900), ")".repeat(900));
    for call in [
        r#"template "r" ."#,
        r#"tpl "{{ template \"r\" . }}" ."#,
        &in_parentheses,
    ] {
        render(&format!(
            r#"{{{{ define "r" }}}}{{{{ {call} }}}}{{{{ end }}}}{{{{ template "r" . }}}}"#
        ))
        .assert_refused("more than 20000 deep");
    }
}

#[test]
fn a_value_that_doubles_at_each_level() {
    let doubled = "{{ $v := list }}{{ range until 60 }}{{ $v = list $v $v }}{{ end }}";
    render(&format!("{doubled}{{{{ deepCopy $v | len }}}}"))
        .assert_refused("more than 10000000 items");
}

#[test]
fn a_value_nested_a_million_deep_can_be_dropped() {
    let output = render(
        "{{ $v := list }}{{ range until 1000000 }}{{ $v = list $v }}{{ end }}a: {{ len $v }}",
    )
    .output();
    assert!(output.ends_with("a: 1\n"));
}

#[test]
fn a_map_inside_itself_stops_every_walk() {
    let looped =
        r#"{{ $a := dict }}{{ $b := dict }}{{ $_ := set $a "k" $a }}{{ $_ := set $b "k" $b }}"#;
    for walk in [
        "toYaml $a",
        "toJson $a",
        "toToml $a",
        "deepCopy $a",
        "deepEqual $a $b",
        "merge $a $b",
        "quote $a",
    ] {
        render(&format!("{looped}{{{{ {walk} }}}}")).assert_refused("nests more than 2000 deep");
    }
}

#[test]
fn a_string_that_a_function_doubles() {
    render(r#"{{ repeat 210000000 "a" | b64enc | len }}"#).assert_refused("larger than 256 MiB");
}

const LONG_RANGE: &str = "{kind: 'Note', length: std.length(std.range(1, 100000000))}";
#[cfg(unix)]
const NAMESPACE_IN_ITSELF: &str = "{% set ns = namespace() %}{% set ns.me = ns %}{{ ns | string }}";
const FROM_SOURCE: &str = "-f app.yaml --source source --offline";

fn app_with(stage: &str, file: &str, content: &str) -> Sandbox {
    let sandbox = Sandbox::with_app("", &format!("{stage}: {{}}"));
    sandbox.write(&format!("source/{file}"), content);
    sandbox
}

#[track_caller]
fn assert_stopped(run: Run, reason: &str, stage: &str) {
    let note = format!("in stage 1 ({stage}) of App default/shop");
    assert!(run.stderr.contains(&note), "{}", run.stderr);
    run.assert_refused(reason);
}

#[test]
fn one_large_value_meets_the_memory_limit() {
    let run = app_with("jsonnet", "main.jsonnet", LONG_RANGE)
        .render(&format!("{FROM_SOURCE} --memory-limit 150Mi"));
    assert_stopped(run, "more than 150 MiB of memory", "jsonnet");
}

#[test]
fn many_strings_meet_the_memory_limit_only_if_it_is_on() {
    let sandbox = Sandbox::with_template(
        r#"{{ $all := list }}{{ range until 40 }}{{ $all = append $all (repeat 10000000 "x") }}{{ end }}a: {{ len $all }}"#,
    );
    sandbox
        .render("--chart chart --memory-limit 150MiB")
        .assert_refused("more than 150 MiB of memory");
    let output = sandbox.render("--chart chart --memory-limit 0").output();
    assert!(output.ends_with("a: 40\n"));
}

#[test]
fn a_schema_whose_errors_double_meets_the_memory_limit() {
    let mut levels = vec![json!({"type": "null"})];
    for below in 0..50 {
        let reference = json!({"$ref": format!("#/$defs/{below}")});
        levels.push(json!({"anyOf": [reference, reference]}));
    }
    let definitions: BTreeMap<_, _> = levels.into_iter().enumerate().collect();
    let schema = json!({"$defs": definitions, "$ref": "#/$defs/50"});
    let sandbox = app_with("helmTemplate", "values.schema.json", &schema.to_string());
    sandbox.write("source/Chart.yaml", CHART_YAML);
    let run = sandbox.render(&format!("{FROM_SOURCE} --memory-limit 150MiB"));
    assert_stopped(run, "more than 150 MiB of memory", "helmTemplate");
}

#[test]
fn diff_keeps_its_own_failure_status_at_the_memory_limit() {
    let sandbox = app_with("jsonnet", "main.jsonnet", LONG_RANGE);
    sandbox.write("saved.yaml", "");
    let run = sandbox.run(&format!(
        "diff {FROM_SOURCE} --saved saved.yaml --memory-limit 150MiB"
    ));
    assert_eq!((run.status, run.stdout.as_str()), (Some(2), ""));
    assert!(run.stderr.contains("150 MiB of memory"), "{}", run.stderr);
}

#[cfg(unix)]
#[test]
fn an_allocation_that_cannot_succeed() {
    // The system refuses the first width, and Rust does not even ask for the second.
    for width in [1_u64 << 60, 1 << 63] {
        let template = format!(r#"{{{{ "{{:{width}}}".format(0) }}}}"#);
        let run = app_with("jinja", "a.j2", &template).render(FROM_SOURCE);
        assert_stopped(run, "ran out of memory or stack", "jinja");
    }
}

#[cfg(unix)]
#[test]
fn a_stack_overflow() {
    let run = app_with("jinja", "a.j2", NAMESPACE_IN_ITSELF).render(FROM_SOURCE);
    assert_stopped(run, "ran out of memory or stack", "jinja");
}

#[cfg(unix)]
#[test]
fn stack_overflows_on_several_threads() {
    let sandbox = Sandbox::new();
    for name in ["a", "b", "c"] {
        let app = json!({
            "apiVersion": "kappctrl.k14s.io/v1alpha1",
            "kind": "App",
            "metadata": {"name": name},
            "spec": {
                "fetch": [{"inline": {"paths": {"a.j2": NAMESPACE_IN_ITSELF}}}],
                "template": [{"jinja": {}}],
            },
        });
        sandbox.write(&format!("apps/{name}.yaml"), app.to_string());
    }
    let run = sandbox.render("-f apps --offline --jobs 3");
    assert!(run.stderr.contains("(jinja) of App"), "{}", run.stderr);
    run.assert_refused("ran out of memory or stack");
}
