//! Inputs too large for a file case, each of which must be refused rather than crash.

use crate::sandbox::Sandbox;

fn render(template: &str) -> crate::sandbox::Run {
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
