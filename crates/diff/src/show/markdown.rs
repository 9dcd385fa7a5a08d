//! A comment for a pull request.
//!
//! Invariant: the user's text stands only inside code fences that are longer than any run of
//! backticks in them, where nothing is markup.

use super::rows::{self, Row};
use super::{ENCRYPTED, FOLDED, counts, failure_count, groups};
use crate::{Change, ObjectChange, Report};

/// GitHub takes 65,536 characters. The rest is for the fences, and for a heading of the user's.
const MAX_BYTES: usize = 58_000;
const MAX_LIST_BYTES: usize = 10_000;
const MAX_NOTES_BYTES: usize = 4_000;
const MAX_LINE_BYTES: usize = 400;
/// A share that is smaller would show too little of an object to be of use.
const MIN_SHARE: usize = 1_000;
/// This holds the name of an owner and the first line of its message.
const MIN_FAILURE_SHARE: usize = 600;

pub fn markdown(report: &Report) -> String {
    let mut parts = Vec::new();
    if !report.risks.is_empty() {
        let risks = fit(rows::risks(report), MAX_LIST_BYTES);
        parts.push(format!("**Risks**\n\n{}", fenced(&risks)));
    }
    if !report.failures.is_empty() {
        let failures = report.failures.iter().map(rows::failure).collect();
        let (texts, left_out) = fit_sections(failures, MAX_LIST_BYTES, MIN_FAILURE_SHARE);
        let mut text = texts.concat();
        if left_out > 0 {
            text += &format!("  … and {left_out} more\n");
        }
        parts.push(format!(
            "**{}**\n\n{}",
            failure_count(report),
            fenced(&text)
        ));
    } else if !report.has_changes() {
        parts.push("No changes.\n".into());
    }
    let lists = [
        ("Warnings".into(), rows::warnings(report), MAX_NOTES_BYTES),
        (counts(report), rows::objects(report), MAX_LIST_BYTES),
        (FOLDED.into(), rows::folded(&report.folded), MAX_NOTES_BYTES),
        (ENCRYPTED.into(), rows::encrypted(report), MAX_NOTES_BYTES),
        (
            "Images".into(),
            rows::images(report).collect(),
            MAX_LIST_BYTES,
        ),
    ];
    for (heading, rows, room) in lists {
        if !rows.is_empty() {
            parts.push(format!("**{heading}**\n\n{}", fenced(&fit(rows, room))));
        }
    }
    let mut out = parts.join("\n");
    let room = MAX_BYTES.saturating_sub(out.len());
    let (shown, left_out) = fit_sections(details(report), room, MIN_SHARE);
    if !shown.is_empty() {
        out += &format!(
            "\n<details>\n<summary>Details</summary>\n\n{}\n</details>\n",
            fenced(&shown.join("\n"))
        );
    }
    if left_out > 0 {
        out += &format!("\nThe details of {left_out} more do not fit in a comment.\n");
    }
    out
}

/// What changes comes before the whole text of what is new, because the end may be cut.
fn details(report: &Report) -> Vec<Vec<Row>> {
    let is_whole = |object: &&ObjectChange| !matches!(object.change, Change::Changed(_));
    let mut groups = groups(report);
    groups.sort_by_key(|group| group.objects.iter().all(is_whole));
    let mut sections = Vec::new();
    for mut group in groups {
        group.objects.sort_by_key(is_whole);
        for rows in group.objects.into_iter().filter_map(rows::details) {
            sections.push(group.heading.take().into_iter().chain(rows).collect());
        }
    }
    sections
}

/// The texts of the first sections, each cut to its share of `room`, and the number of those left out.
fn fit_sections(
    sections: Vec<Vec<Row>>,
    mut room: usize,
    min_share: usize,
) -> (Vec<String>, usize) {
    let total = sections.len();
    let sizes = sections
        .iter()
        .map(|rows| rows.iter().map(size).sum::<usize>() + 1);
    let share = fair_share(sizes.collect(), room).max(min_share);
    let mut texts = Vec::new();
    for rows in sections {
        let text = fit(rows, share - 1);
        if text.len() >= room {
            break;
        }
        room -= text.len() + 1;
        texts.push(text);
    }
    let left_out = total - texts.len();
    (texts, left_out)
}

/// The most that each section may take for all to fit, where a small one leaves its rest to the others.
fn fair_share(mut sizes: Vec<usize>, mut room: usize) -> usize {
    sizes.sort();
    for (done, size) in sizes.iter().enumerate() {
        let share = room / (sizes.len() - done);
        if *size > share {
            return share;
        }
        room -= size;
    }
    usize::MAX
}

fn size(row: &Row) -> usize {
    shortened(row).len()
}

fn shortened(row: &Row) -> String {
    let end = row.text.floor_char_boundary(MAX_LINE_BYTES);
    format!(
        "{}{}\n",
        &row.text[..end],
        if end < row.text.len() { "…" } else { "" }
    )
}

/// Says how many lines are left out.
fn fit(rows: impl IntoIterator<Item = Row>, room: usize) -> String {
    const REMARK_BYTES: usize = 40;
    let lines: Vec<_> = rows.into_iter().map(|row| shortened(&row)).collect();
    if lines.iter().map(String::len).sum::<usize>() <= room {
        return lines.concat();
    }
    let mut used = REMARK_BYTES;
    let kept = lines.iter().take_while(|line| {
        used += line.len();
        used <= room
    });
    let kept = kept.count();
    format!(
        "{}  … and {} more lines\n",
        lines[..kept].concat(),
        lines.len() - kept
    )
}

fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}diff\n{text}{fence}\n")
}
