//! Every relative link names a file that exists, and every anchor a heading in it.

use std::path::Path;

use regex::Regex;

use super::{Page, REPOSITORY, pages};

#[test]
fn every_link_resolves() {
    let mut count = 0;
    let mut broken = Vec::new();
    for page in pages() {
        for link in relative_links(&page) {
            count += 1;
            if !resolves(&page, &link) {
                broken.push(format!("{}: {link}", page.name));
            }
        }
    }
    assert!(count > 0, "no link was found");
    assert!(broken.is_empty(), "broken links:\n{}", broken.join("\n"));
}

#[test]
fn the_index_lists_every_page() {
    let pages = pages();
    let index = pages.iter().find(|page| page.name == "docs/README.md");
    let mut listed = relative_links(index.unwrap());
    listed.push("README.md".into());
    for page in &pages {
        if let Some(name) = page.name.strip_prefix("docs/") {
            assert!(listed.contains(&name.into()), "the index lacks {name}");
        }
    }
}

fn relative_links(page: &Page) -> Vec<String> {
    let code = Regex::new("`[^`]*`").unwrap();
    let link = Regex::new(r"\]\(([^)]*)\)").unwrap();
    let prose = page.prose.join("\n");
    link.captures_iter(&code.replace_all(&prose, ""))
        .map(|captures| captures[1].to_string())
        .filter(|target| !target.contains("://"))
        .collect()
}

fn resolves(page: &Page, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let mut path = Path::new(REPOSITORY).join(&page.name);
    if !file.is_empty() {
        path.set_file_name(file);
    }
    if anchor.is_empty() {
        return path.exists();
    }
    path.is_file() && anchors(&Page::read(&path)).any(|known| known == anchor)
}

/// As GitHub makes them: a heading in lower case, without punctuation, and with hyphens for spaces.
fn anchors(page: &Page) -> impl Iterator<Item = String> {
    let headings = page.prose.iter().filter(|line| line.starts_with('#'));
    headings.map(|heading| {
        let mut anchor = heading.trim_start_matches(['#', ' ']).to_lowercase();
        anchor.retain(|character| character.is_alphanumeric() || " -_".contains(character));
        anchor.replace(' ', "-")
    })
}
