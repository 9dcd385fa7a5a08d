//! Lays out answers for a terminal.

use std::fmt;

use diff::show::{printable, yaml_lines};
use serde_json::Value;

/// A longer cell does not widen its column.
const WIDEST_COLUMN: usize = 60;

/// One line, in which nothing can steer the terminal.
pub fn line(f: &mut fmt::Formatter, text: &str) -> fmt::Result {
    writeln!(f, "{}", printable(text.trim_end()))
}

pub fn table<const N: usize>(
    f: &mut fmt::Formatter,
    indent: &str,
    rows: &[[String; N]],
) -> fmt::Result {
    let width = |column: usize| {
        let widths = rows
            .iter()
            .map(|row| printable(&row[column]).chars().count());
        widths
            .filter(|width| *width <= WIDEST_COLUMN)
            .max()
            .unwrap_or(0)
    };
    let widths: [usize; N] = std::array::from_fn(width);
    for row in rows {
        let cells: Vec<_> = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{:width$}", printable(cell)))
            .collect();
        line(f, &format!("{indent}{}", cells.join("  ")))?;
    }
    Ok(())
}

/// Writes a value as YAML where that is a scalar on one line, and else as JSON.
pub fn inline(value: &Value) -> String {
    match &yaml_lines(value)[..] {
        [only] if !value.is_array() && !value.is_object() => only.clone(),
        _ => value.to_string(),
    }
}

pub fn shortened(text: String, most: usize) -> String {
    if text.chars().count() <= most {
        text
    } else {
        text.chars().take(most - 1).chain(['…']).collect()
    }
}
