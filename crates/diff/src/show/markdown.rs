//! A comment for a pull request.
//!
//! Invariant: the user's text stands only inside code fences that are longer than any run of
//! backticks in them, where nothing is markup.

use super::counts;
use super::rows::{self, Row};
use crate::{Change, Report};

/// GitHub takes 65,536 characters. The rest is for the fences, and for a heading of the user's.
const MAX_BYTES: usize = 58_000;
const MAX_LIST_BYTES: usize = 10_000;
const MAX_LINE_BYTES: usize = 400;
/// A share that is smaller would show too little of an object to be of use.
const MIN_SHARE: usize = 1_000;

pub fn markdown(report: &Report) -> String {
    if report.objects.is_empty() {
        return "No changes.\n".into();
    }
    let mut out = format!(
        "**{}**\n\n{}",
        counts(report),
        fenced(&fit(rows::objects(report), MAX_LIST_BYTES))
    );
    if !report.images.is_empty() {
        out += &format!(
            "\n**Images**\n\n{}",
            fenced(&fit(rows::images(report), MAX_LIST_BYTES))
        );
    }
    // What changes matters more than the whole text of what is new.
    let mut objects: Vec<_> = report.objects.iter().collect();
    objects.sort_by_key(|object| !matches!(object.change, Change::Changed(_)));
    let sections: Vec<_> = objects.into_iter().filter_map(rows::details).collect();
    let (total, mut room) = (sections.len(), MAX_BYTES - out.len());
    let share = fair_share(
        sections
            .iter()
            .map(|rows| rows.iter().map(size).sum::<usize>() + 1)
            .collect(),
        room,
    );
    let texts = sections
        .into_iter()
        .map(|rows| fit(rows, share.max(MIN_SHARE) - 1));
    let shown: Vec<_> = texts
        .take_while(|text| {
            room.checked_sub(text.len() + 1)
                .map(|left| room = left)
                .is_some()
        })
        .collect();
    if !shown.is_empty() {
        out += &format!(
            "\n<details>\n<summary>Details</summary>\n\n{}\n</details>\n",
            fenced(&shown.join("\n"))
        );
    }
    if shown.len() < total {
        out += &format!(
            "\nThe details of {} more do not fit in a comment.\n",
            total - shown.len()
        );
    }
    out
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
