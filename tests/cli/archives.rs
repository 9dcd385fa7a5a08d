//! Charts in `.tgz` form.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::sandbox::{CHART_YAML, Sandbox};

pub fn header(path: &str, size: u64) -> tar::Header {
    // Written by hand, since the builder refuses the paths that these tests are about.
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
    header.set_size(size);
    header.set_cksum();
    header
}

pub fn archive(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (path, content) in files {
        tar.append(&header(path, content.len() as u64), *content)
            .unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}

fn render(archive: &[u8]) -> crate::sandbox::Run {
    Sandbox::new()
        .write("shop.tgz", archive)
        .render("--chart shop.tgz")
}

#[test]
fn an_archive_inside_an_archive_is_a_subchart() {
    let inner = archive(&[
        ("x/Chart.yaml", b"{name: db, version: 1.0.0}"),
        ("x/templates/a.yaml", b"in: {{ .Chart.Name }}"),
    ]);
    let outer = archive(&[
        ("shop/Chart.yaml", CHART_YAML.as_bytes()),
        ("shop/charts/db-1.0.0.tgz", &inner),
    ]);
    assert_eq!(
        render(&outer).output(),
        "---\n# Source: shop/charts/db/templates/a.yaml\nin: db\n"
    );
}

#[test]
fn an_error_names_the_archive_and_the_file_in_it() {
    let broken = archive(&[
        ("shop/Chart.yaml", CHART_YAML.as_bytes()),
        ("shop/templates/a.yaml", b"\n{{ nope }}"),
    ]);
    render(&broken).assert_refused("shop.tgz/shop/templates/a.yaml:2:4");
}

#[test]
fn a_member_may_not_leave_the_charts_folder() {
    render(&archive(&[("shop/../../evil.yaml", b"")])).assert_refused("outside the chart's folder");
}

#[test]
fn what_is_cut_off_or_no_archive_is_refused() {
    let whole = archive(&[("shop/Chart.yaml", CHART_YAML.as_bytes())]);
    render(&whole[..whole.len() / 2]).assert_refused("`shop.tgz` is not a chart's .tgz archive");
    render(CHART_YAML.as_bytes()).assert_refused("`shop.tgz` is not a chart's .tgz archive");
}

#[test]
fn a_member_that_claims_to_be_huge_is_refused_unread() {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(header("shop/zeros", 1 << 40).as_bytes())
        .unwrap();
    render(&gzip.finish().unwrap()).assert_refused("unpacks to more than 100 MiB");
}

#[test]
fn nested_archives_share_one_limit() {
    let mut zeros = Vec::new();
    std::io::repeat(0)
        .take(5 << 20)
        .read_to_end(&mut zeros)
        .unwrap();
    let names: Vec<_> = (0..8).map(|number| format!("db/zeros{number}")).collect();
    let mut files = vec![("db/Chart.yaml", CHART_YAML.as_bytes())];
    files.extend(names.iter().map(|name| (name.as_str(), &zeros[..])));
    let inner = archive(&files);
    let top = ("shop/Chart.yaml", CHART_YAML.as_bytes());
    let outer = archive(&[
        top,
        ("shop/charts/a.tgz", &inner),
        ("shop/charts/b.tgz", &inner),
        ("shop/charts/c.tgz", &inner),
    ]);
    render(&outer).assert_refused("unpacks to more than 100 MiB");
}

#[test]
fn a_chart_file_of_over_five_mebibytes_is_refused() {
    let large = vec![b'a'; (5 << 20) + 1];
    let sandbox = Sandbox::with_template("kind: Note");
    sandbox
        .write("chart/large", &large[1..])
        .render("--chart chart")
        .output();
    sandbox
        .write("chart/large", &large)
        .render("--chart chart")
        .assert_refused("more than 5 MiB");
    sandbox
        .write("chart/.helmignore", "large")
        .render("--chart chart")
        .output();

    let packed = archive(&[
        ("shop/Chart.yaml", CHART_YAML.as_bytes()),
        ("shop/large", &large),
    ]);
    sandbox
        .write("shop.tgz", packed)
        .render("--chart shop.tgz")
        .assert_refused("more than 5 MiB");
}
