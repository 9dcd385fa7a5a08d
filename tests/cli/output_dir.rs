//! `--output-dir`.

use std::fs;

use crate::sandbox::Sandbox;

const RENDER: &str = "web --chart chart --output-dir out";
const FOLDER: &str = "out/app_default_web";
const TWO_OBJECTS: &str = "kind: Service\nmetadata: {name: a, namespace: shop}\n{{ if not .Values.off }}---\nkind: Pod\nmetadata: {name: b}\n{{ end }}";

fn names(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(sandbox.path(folder)).unwrap();
    let mut names: Vec<_> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn each_object_keeps_its_bytes_in_a_file_of_its_own() {
    let sandbox = Sandbox::with_template(TWO_OBJECTS);
    assert_eq!(sandbox.render(RENDER).output(), "");
    assert_eq!(names(&sandbox, "out"), ["app_default_web"]);
    let files = ["service_shop_a.yaml", "pod_default_b.yaml"]
        .map(|name| fs::read_to_string(sandbox.path(FOLDER).join(name)).unwrap());
    assert_eq!(files.concat(), sandbox.render("web --chart chart").output());
}

#[test]
fn a_later_render_removes_the_objects_that_are_gone() {
    let sandbox = Sandbox::with_template(TWO_OBJECTS);
    sandbox.render(RENDER).output();
    sandbox
        .render(&format!("{RENDER} --set off=true -o json"))
        .output();
    assert_eq!(
        names(&sandbox, FOLDER),
        [
            ".apptemplate-files",
            ".apptemplate-inputs",
            "service_shop_a.json"
        ]
    );
}

#[test]
fn a_failed_render_or_a_file_of_the_users_changes_nothing() {
    let sandbox = Sandbox::with_template(TWO_OBJECTS);
    sandbox.render(RENDER).output();
    sandbox
        .write(&format!("{FOLDER}/mine.txt"), "mine")
        .render(&format!("{RENDER} --set off=true"))
        .assert_refused("mine.txt");
    sandbox
        .write("chart/templates/t.yaml", "{{ fail `no` }}")
        .render(RENDER)
        .assert_refused("no");
    assert_eq!(
        names(&sandbox, FOLDER),
        [
            ".apptemplate-files",
            ".apptemplate-inputs",
            "mine.txt",
            "pod_default_b.yaml",
            "service_shop_a.yaml"
        ]
    );
}

#[test]
fn names_neither_leave_the_folder_nor_collide() {
    let sandbox = Sandbox::with_template(
        "kind: A\nmetadata: {name: ../../x}\n---\nkind: B\nmetadata: {name: n}\n---\nkind: B\nmetadata: {name: N}",
    );
    sandbox.render(RENDER).output();
    assert_eq!(
        names(&sandbox, FOLDER),
        [
            ".apptemplate-files",
            ".apptemplate-inputs",
            "a_default_..%2F..%2Fx.yaml",
            "b_default_N~2.yaml",
            "b_default_n.yaml"
        ]
    );
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_the_folder_whole() {
    use std::os::unix::process::ExitStatusExt;

    use rustix::process::{Pid, Signal, kill_process};

    let sandbox = Sandbox::with_template("{{ range until 10000 }}\n---\nkind: K{{ . }}\n{{ end }}");
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_kubectl-apptemplate"));
    command.current_dir(sandbox.path("")).args([
        "render",
        "--chart",
        "chart",
        "--output-dir",
        "out",
    ]);
    let mut child = command.spawn().unwrap();
    while !sandbox.path("out").exists() && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::INT.as_raw()));
    let count = |folder| std::fs::read_dir(sandbox.path(folder)).unwrap().count();
    assert_eq!(
        (count("out"), count("out/app_default_release-name")),
        (1, 10_002)
    );
}

#[test]
fn the_folders_of_inputs_that_are_gone_are_removed_and_no_other() {
    let app = |name: &str| {
        format!(
            "apiVersion: kappctrl.k14s.io/v1alpha1\nkind: App\nmetadata: {{name: {name}}}\nspec:\n  fetch: [inline: {{paths: {{a.yml: 'kind: Note'}}}}]\n  template: [ytt: {{}}]\n"
        )
    };
    let sandbox = Sandbox::new();
    sandbox
        .write("apps/a.yaml", app("a"))
        .write("apps/b.yaml", app("b"))
        .write("other.yaml", app("other"));
    sandbox.render("-f apps --output-dir out").output();
    sandbox.render("-f other.yaml --output-dir out").output();
    sandbox
        .write("out/mine/notes.txt", "mine")
        .write("out/.apptemplate-killed/app_default_a/note.yaml", "");

    sandbox.render("-f apps app/a --output-dir out").output();
    assert_eq!(
        names(&sandbox, "out"),
        [
            "app_default_a",
            "app_default_b",
            "app_default_other",
            "mine"
        ]
    );

    fs::remove_file(sandbox.path("apps/b.yaml")).unwrap();
    sandbox.render("-f apps --output-dir out").output();
    assert_eq!(
        names(&sandbox, "out"),
        ["app_default_a", "app_default_other", "mine"]
    );
}
