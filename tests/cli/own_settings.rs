//! What content may not grant comes from flags, variables or the user's configuration file, in that order.

use crate::sandbox::{Run, Sandbox};
use crate::server::{Reply, Server};

const CONFIG: &str = "home/.config/kubectl-apptemplate/config.yaml";

fn render(sandbox: &Sandbox, flags: &str, variables: &[(&str, &str)]) -> Run {
    let mut command = sandbox.command();
    command.args(["render", "-f", "app.yaml"]);
    Run::of(
        command
            .args(flags.split_whitespace())
            .envs(variables.iter().copied()),
    )
}

#[test]
fn a_flag_wins_over_a_variable_and_that_over_the_file() {
    let server = Server::start(|request| Reply::Body(format!("path: {}", request.path).into()));
    let host = &server.address;
    let sandbox = Sandbox::with_app(&format!("http: {{url: 'http://{host}/a.yml'}}"), "ytt: {}");
    sandbox.write(CONFIG, format!("mirrors:\r\n  '{host}': {host}/file\r\n"));
    let variable = format!("{host}/other={host}, {host}={host}/variable");
    let flag = format!("--mirror {host}={host}/flag");
    for (flag, variable, winner) in [
        ("", "", "file"),
        ("", &*variable, "variable"),
        (&*flag, &*variable, "flag"),
    ] {
        let output = render(&sandbox, flag, &[("APPTEMPLATE_MIRROR", variable)]).output();
        assert!(
            output.contains(&format!("path: /{winner}/a.yml")),
            "{output}"
        );
    }
}

#[cfg(unix)]
#[test]
fn programs_can_be_allowed_and_forbidden_again() {
    let sandbox = Sandbox::with_app(
        "inline: {paths: {a.yml: 'kind: A'}}",
        "ytt: {}, exec: {command: [/bin/cat]}",
    );
    let variable = |value| [("APPTEMPLATE_ALLOW_EXEC", value)];
    render(&sandbox, "", &[]).assert_refused("--allow-exec");
    assert!(
        render(&sandbox, "", &variable("true"))
            .output()
            .contains("kind: A")
    );
    sandbox.write(CONFIG, "allowExec: true");
    assert!(render(&sandbox, "", &[]).output().contains("kind: A"));
    render(&sandbox, "", &variable("false")).assert_refused("--allow-exec");
    render(&sandbox, "--allow-exec=false", &[]).assert_refused("--allow-exec");
    render(&sandbox, "", &variable("yes")).assert_refused("`true` or `false`");
    // This names the same file, but from the working directory.
    render(&sandbox, "", &[("HOME", "home")]).assert_refused("--allow-exec");
}

#[test]
fn a_file_in_the_rendered_checkout_grants_nothing() {
    let sandbox = Sandbox::new();
    let object = "{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}}";
    for top in ["home", "home/other"] {
        sandbox
            .write(&format!("{top}/.git/HEAD"), "")
            .write(&format!("{top}/app/a.yaml"), object);
    }
    assert!(sandbox.render("--ytt home/app").output().contains("shop"));
    sandbox.write(CONFIG, "allowExec: true");
    sandbox
        .render("--ytt home/app")
        .assert_refused("config.yaml` is in the checkout");
    let mut command = sandbox.command();
    Run::of(command.current_dir(sandbox.path("home/app")).arg("list"))
        .assert_refused("config.yaml` is in the checkout");
    // People keep their home folder in git, too.
    let output = sandbox.render("--ytt home/other/app").output();
    assert!(output.contains("shop"));
}

#[test]
fn a_path_in_the_file_counts_from_its_folder() {
    let sandbox = Sandbox::new();
    sandbox
        .write("checkout/.git/HEAD", "")
        .write("checkout/kustomization.yaml", "resources: [../base]")
        .write("base/kustomization.yaml", "resources: [a.yaml]")
        .write(
            "base/a.yaml",
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: outside}}",
        );
    sandbox.render("-k checkout").assert_refused("--allow-read");
    let mut command = sandbox.command();
    command.args(["render", "-k", "checkout"]);
    assert!(
        Run::of(command.env("APPTEMPLATE_ALLOW_READ", "base"))
            .output()
            .contains("outside")
    );
    sandbox.write(CONFIG, "allowRead: [../../../base]");
    assert!(sandbox.render("-k checkout").output().contains("outside"));
}

#[test]
fn a_mistake_is_pointed_at_without_showing_a_password() {
    let sandbox = Sandbox::with_app("inline: {paths: {a.yml: 'kind: A'}}", "ytt: {}");
    for (text, words) in [
        ("mirors: {}", "did you mean `mirrors`"),
        ("showSecrets: true", "`showSecrets`"),
        ("caFiles: [absent.pem]", "kubectl-apptemplate/absent.pem"),
        (
            "mirrors:\n  a.example: ftp://me:hunter22@m.example",
            "config.yaml:2:",
        ),
    ] {
        let run = render(sandbox.write(CONFIG, text), "", &[]);
        assert!(!run.stderr.contains("hunter22"), "{}", run.stderr);
        run.assert_refused(words);
    }
    assert_eq!(
        sandbox.run("diff -f app.yaml --saved app.yaml").status,
        Some(2)
    );
    render(&sandbox, "", &[("APPTEMPLATE_MIRROR", "a.example")])
        .assert_refused("entry 1 of APPTEMPLATE_MIRROR: expected FROM=TO");
}
