//! `--chart` with what people know from `helm template`: charts by their address, and dependencies.

use crate::chart_repositories::{as_registry, index};
use crate::diff::{commit, git};
use crate::sandbox::{CHART_YAML, Sandbox};
use crate::server::Server;

const RELEASES: &str = "{name: shop, version: 1.0.0, urls: [shop.tgz]}, {name: shop, version: 2.0.0, urls: [gone.tgz]}";

fn with_dependency(repository: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let dependency = format!("{{name: shop, version: '~1', repository: '{repository}'}}");
    let text = format!("apiVersion: v2\nname: top\nversion: 1.0.0\ndependencies: [{dependency}]\n");
    sandbox.write("checkout/top/Chart.yaml", text);
    sandbox
}

#[test]
fn a_chart_is_found_by_each_kind_of_address() {
    let (charts, registry) = (index(RELEASES), Server::start(as_registry));
    let (charts, registry) = (&charts.address, &registry.address);
    let sandbox = Sandbox::new();
    for chart in [
        format!("shop --repo http://{charts} --version ^1"),
        format!("http://{charts}/shop.tgz"),
        format!("oci://{registry}/shop --version 2031.01.15"),
        format!("oci://{registry}/shop:2031.01.15"),
    ] {
        assert!(
            sandbox
                .render(&format!("--chart {chart}"))
                .output()
                .contains("from-shop"),
            "{chart}"
        );
    }
    for (chart, words) in [
        (format!("shop --repo http://{charts}"), "404"),
        (format!("http://{charts}/shop.tgz --version 1"), "no effect"),
        (
            format!("oci://{registry}/shop:1.0.0 --version 2.0.0"),
            "tag is `1.0.0`",
        ),
        (format!("oci://{registry}/shop@sha256:0"), "by its digest"),
        ("shop --version 1".into(), "--repo URL"),
    ] {
        sandbox
            .render(&format!("--chart {chart}"))
            .assert_refused(words);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_login_of_a_helm_repository_goes_to_its_host_alone() {
    use crate::chart_repositories::chart;
    use crate::server::Reply;

    const REPOSITORIES: &str = "home/.config/helm/repositories.yaml";
    let elsewhere = Server::start(|_| Reply::Body(chart()));
    let url = format!("http://{}/shop.tgz", elsewhere.address);
    let listing = format!("entries: {{shop: [{{name: shop, version: 1.0.0, urls: ['{url}']}}]}}");
    let home = Server::start(move |request| match request.header("authorization") {
        Some("Basic bWU6c2VzYW1l") => Reply::Body(listing.clone().into()),
        _ => Reply::status(401),
    });
    let url = format!("http://{}", home.address);
    let repositories =
        format!("repositories: [{{name: own, url: '{url}', username: me, password: sesame}}]");
    for (repository, chart) in [
        ("", "own/shop"),
        ("@own", "checkout/top"),
        (&url, "checkout/top"),
    ] {
        let sandbox = with_dependency(repository);
        sandbox.write(REPOSITORIES, &repositories);
        assert!(
            sandbox
                .render(&format!("--chart {chart}"))
                .output()
                .contains("from-shop")
        );
        assert!(!sandbox.path("checkout/top/charts").exists());
    }
    let requests = elsewhere.requests();
    assert_eq!(requests.len(), 3);
    assert!(
        requests
            .iter()
            .all(|request| request.header("authorization").is_none())
    );
}

#[test]
fn an_app_fetches_no_dependency() {
    let charts = index(RELEASES);
    let sandbox = with_dependency(&format!("http://{}", charts.address));
    let app = sandbox.render("--chart checkout/top --print-app").output();
    sandbox.write("app.yaml", app);
    sandbox
        .render("-f app.yaml --source .")
        .assert_refused("shop");
    assert!(charts.requests().is_empty());
}

#[test]
fn a_local_dependency_stays_inside_the_checkout() {
    for path in ["file://../../shop", "file://../../absent"] {
        let sandbox = with_dependency(path);
        sandbox
            .write("checkout/.git/HEAD", "")
            .write("shop/Chart.yaml", CHART_YAML);
        sandbox
            .render("--chart checkout/top")
            .assert_refused("--allow-read");
    }
    let sandbox = with_dependency("file://../../shop");
    sandbox
        .write("checkout/.git/HEAD", "")
        .write("shop/Chart.yaml", CHART_YAML);
    sandbox
        .render("--chart checkout/top --allow-read shop")
        .output();
}

#[test]
fn a_diff_sees_a_local_dependency_and_a_set_file_change() {
    let sandbox = with_dependency("file://../shop");
    let template = |word| {
        format!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata: {{a: {word}, b: '{{{{ .Values.b }}}}'}}\n"
        )
    };
    sandbox
        .write("checkout/shop/Chart.yaml", CHART_YAML)
        .write("b.txt", "earlier");
    sandbox.write("checkout/shop/templates/t.yaml", template("one"));
    git(&sandbox, "init -q");
    commit(&sandbox);
    let diff =
        || sandbox.run("diff --base HEAD --offline --chart checkout/top --set-file shop.b=b.txt");
    assert_eq!(diff().status, Some(0));
    sandbox.write("b.txt", "later");
    assert!(diff().stdout.contains("later"));
    sandbox
        .write("b.txt", "earlier")
        .write("checkout/shop/templates/t.yaml", template("two"));
    assert!(diff().stdout.contains("two"));
}

#[test]
fn a_flag_that_lacks_its_chart_is_wrong_usage() {
    let sandbox = Sandbox::with_template("");
    for (arguments, words) in [
        ("./chart", "`--chart ./chart`"),
        ("shop chart", "`--chart chart`"),
        ("-f a.yaml --no-hooks", "--chart"),
        ("-f a.yaml --source . --no-hooks", "--chart"),
        ("--chart chart --skip-crds --include-crds", "--skip-crds"),
        ("--chart chart --ignore-unknown-comments", "--ytt"),
    ] {
        let run = sandbox.render(arguments);
        assert_eq!(run.status, Some(2), "{arguments}");
        assert!(run.stderr.contains(words), "{}", run.stderr);
    }
}
