//! `text/tabwriter`. A tab ends a cell, and a column is the cells that stand directly above each other.

use super::call::{Builtin, Call, Outcome, function};
use crate::eval::Value;
use crate::value::Atom;

pub static TABWRITER: &[Builtin] = &[function("Write", 1, write)];

fn write<'a>(c: &Call<'a, '_>) -> Outcome<'a> {
    let text = match c.ev.concrete(c.arguments[0])? {
        Value::Atom(_) => c.bytes(0)?.to_vec(),
        list => {
            let mut lines = Vec::new();
            for item in c.items_of(list)? {
                lines.extend(
                    [
                        c.atom(Value::Vertex(item), "strings or bytes", Atom::bytes)?,
                        b"\n",
                    ]
                    .concat(),
                );
                c.bounded(base::check_bytes(lines.len()))?;
            }
            lines
        }
    };
    let Some(text) = str::from_utf8(&text)
        .ok()
        .filter(|text| !text.contains(['\x0b', '\x0c']))
    else {
        return Err(c.refuse(" of vertical tabs, form feeds and bytes that are not UTF-8"));
    };
    let mut rows: Vec<Vec<_>> = text
        .split('\n')
        .map(|line| line.split('\t').collect())
        .collect();
    // Without a line end, an empty last cell does not count, so the one before it is not padded.
    if let Some(last) = rows.last_mut().filter(|last| last.len() > 1) {
        last.pop_if(|cell| cell.is_empty());
    }
    let mut widths: Vec<Vec<_>> = rows
        .iter()
        .map(|row| {
            row[..row.len() - 1]
                .iter()
                .map(|cell| cell.chars().count() + 1)
                .collect()
        })
        .collect();
    // The widest cell spreads down its column, and then up.
    let downwards = (1..rows.len()).map(|row| (row - 1, row));
    for (from, to) in downwards
        .clone()
        .chain(downwards.rev().map(|(above, below)| (below, above)))
    {
        for column in 0..widths[from].len().min(widths[to].len()) {
            widths[to][column] = widths[to][column].max(widths[from][column]);
        }
    }
    let mut out = String::new();
    for (row, widths) in rows.iter().zip(widths) {
        for (cell, width) in row.iter().zip(widths.into_iter().chain([0])) {
            out.extend([
                cell,
                " ".repeat(width.saturating_sub(cell.chars().count()))
                    .as_str(),
            ]);
            c.bounded(base::check_bytes(out.len()))?;
        }
        out.push('\n');
    }
    out.pop();
    c.give(out)
}
