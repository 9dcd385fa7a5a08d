//! ytt's flags that read the environment or stdin, and the masking of `print`.

use crate::sandbox::{Run, Sandbox};

const SHOW: &str = "#@ load(\"@ytt:data\", \"data\")\n--- #@ data.values\n";

#[test]
fn values_come_from_the_environment_after_files_and_before_flags() {
    let sandbox = Sandbox::new();
    sandbox
        .write("show.yml", SHOW)
        .write("given/a.yml", "a: file\nb: file\nc: {d: file}");
    let run = |variables: &[(&str, &str)]| {
        let flags =
            "-v b=flag --data-values-env-yaml Y --data-values-env S --data-values-file given";
        let arguments = format!("render --ytt show.yml --as-deployed=false {flags}");
        Run::of(
            sandbox
                .command()
                .args(arguments.split(' '))
                .envs(variables.iter().copied()),
        )
    };
    let variables = [
        ("S_b", "1"),
        ("S_c__d", "1"),
        ("Y_c__e", "1"),
        ("SX_a", "1"),
    ];
    assert_eq!(
        run(&variables).output(),
        "a: file\nb: flag\nc:\n  d: \"1\"\n  e: 1\n"
    );
    let refused = run(&[("Y_a", "[hunter2")]);
    assert!(!refused.stderr.contains("hunter2"));
    refused.assert_refused("`Y_a`");
}

#[test]
fn a_template_on_stdin_keeps_its_place_among_the_paths() {
    let sandbox = Sandbox::with_template("chart: 0");
    sandbox.write("a.yml", "a: 1").write("b.yml", "b: 1");
    let run = |arguments: &str| {
        let arguments = format!("render --as-deployed=false {arguments}");
        Run::of(
            sandbox
                .command()
                .args(arguments.split(' '))
                .write_stdin("given: #@ 1 + 1"),
        )
    };
    assert_eq!(run("--ytt -").output(), "given: 2\n");
    assert_eq!(
        run("--chart chart --ytt a.yml --ytt - --ytt b.yml").output(),
        "chart: 0\n---\na: 1\n---\ngiven: 2\n---\nb: 1\n"
    );
    run("--ytt - --data-values-file -").assert_refused("only once");
}

#[test]
fn print_is_masked_however_a_secret_is_spelt() {
    let sandbox = Sandbox::with_app("", "ytt: {valuesFrom: [secretRef: {name: values}]}");
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: values}\nstringData: {a.yml: '{pin: xq7, word: Tr0ub4dor}'}";
    let template = "#@ load(\"@ytt:data\", \"data\")
#@ print(\"reached\", 2)
#@ print(data.values.pin)
#@ print(\"backwards\", data.values.word[::-1])
#@ if data.values.pin[::-1] == \"7qx\":
#@   print(\"only now\", data.values.word[1:4])
#@   fail(\"stop\")
#@ end
";
    sandbox
        .write("secret.yaml", secret)
        .write("source/a.yml", template);
    let arguments = "-f app.yaml -f secret.yaml --source source";
    let masked = sandbox.render(arguments).stderr;
    let shown = sandbox
        .render(&format!("{arguments} --show-secrets"))
        .stderr;
    assert!(masked.contains("reached 2"), "{masked}");
    for word in ["xq7", "rod4bu0rT", "r0u"] {
        assert!(shown.contains(word) && !masked.contains(word), "{masked}");
    }
}
