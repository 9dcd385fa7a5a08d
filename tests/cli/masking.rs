//! A secret is masked wherever it flows, and a word that stands in the clear is not.

use crate::diff::commit;
use crate::sandbox::{CHART_YAML, Sandbox};

const APP: &str = "apiVersion: kappctrl.k14s.io/v1alpha1
kind: App
metadata: {name: shop}
spec:
  template: [helmTemplate: {valuesFrom: [secretRef: {name: values}]}]
---
apiVersion: v1
kind: Secret
metadata: {name: values}
stringData:
  values.yaml: '{password: \"qz7/vk&wx9-jjyy\", name: shop, pin: 918273}'
";

fn with_text(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("app.yaml", APP)
        .write("chart/Chart.yaml", CHART_YAML);
    commit(&sandbox);
    let template = format!("kind: Note\nmetadata: {{name: a}}\nplain: visible\ntext: '{text}'\n");
    sandbox.write("chart/templates/t.yaml", template);
    sandbox
}

#[test]
fn no_spelling_of_a_secret_shows_in_a_diff_or_a_message() {
    let spellings = [
        (".Values.password | urlquery", "qz7%2Fvk"),
        (".Values.password | toJson", "u0026wx9"),
        (".Values.password | trunc 6", "qz7/vk"),
        (".Values.password | printf `%x`", "717a372f"),
        (".Values.password | upper | replace `-` `_`", "WX9_JJYY"),
        ("add .Values.pin 1 | toString", "918274"),
    ];
    for (expression, spelling) in spellings {
        for text in [
            format!("{{{{ {expression} }}}}"),
            format!("{{{{ {expression} | fail }}}}"),
        ] {
            let sandbox = with_text(&text);
            let printed = |flags| {
                let run = sandbox.run(&format!(
                    "diff -f app.yaml --source chart --base HEAD {flags}"
                ));
                run.stdout + &run.stderr
            };
            let (masked, shown) = (printed(""), printed("--show-secrets"));
            assert!(shown.contains(spelling), "{text}\n{shown}");
            assert!(!masked.contains(spelling), "{text}\n{masked}");
        }
    }
}

#[test]
fn a_word_that_the_inputs_hold_in_the_clear_stays() {
    with_text("{{ fail `no` }}")
        .render("-f app.yaml --source chart")
        .assert_refused("App default/shop");
}

#[test]
fn the_password_of_a_url_is_masked_in_a_diff() {
    let sandbox = with_text("postgres://me:open-sesame@db/shop");
    let output = sandbox
        .run("diff -f app.yaml --source chart --base HEAD")
        .stdout;
    assert!(
        output.contains("postgres://me:***@db/shop") && output.contains("visible"),
        "{output}"
    );
}

#[test]
fn control_characters_in_a_message_are_escaped() {
    let run = with_text(r#"{{ fail "a\x1b[2Jb\u202ec" }}"#).render("-f app.yaml --source chart");
    assert!(
        run.stderr.contains("2Jb") && !run.stderr.contains(['\x1b', '\u{202e}']),
        "{:?}",
        run.stderr
    );
}
