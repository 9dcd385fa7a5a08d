//! Compares the lines of an embedded file.

use std::hash::Hash;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};

const CONTEXT: usize = 3;
/// After that the difference is still right, but no longer the shortest.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Same,
    Removed,
    Added,
}

/// A line by its number, so that it can be masked after the comparison.
pub struct Line {
    pub sign: Sign,
    /// Counted from 0: in the earlier text if it is removed, and else in the later one.
    pub index: usize,
    /// Whether the line before it is not shown.
    pub starts_hunk: bool,
}

pub fn align<T: Hash + Ord>(before: &[T], after: &[T]) -> Vec<DiffOp> {
    similar::capture_diff_slices_deadline(
        Algorithm::Patience,
        before,
        after,
        Some(Instant::now() + PATIENCE),
    )
}

/// The changed lines, with some around them.
pub fn compare(before: &str, after: &str) -> Vec<Line> {
    let [before, after] =
        [before, after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut lines = Vec::new();
    for hunk in similar::group_diff_ops(align(&before, &after), CONTEXT) {
        let first = lines.len();
        for (tag, old, new) in hunk.iter().map(DiffOp::as_tag_tuple) {
            let line = |sign| {
                move |index| Line {
                    sign,
                    index,
                    starts_hunk: false,
                }
            };
            match tag {
                DiffTag::Equal => lines.extend(new.map(line(Sign::Same))),
                _ => lines.extend(
                    old.map(line(Sign::Removed))
                        .chain(new.map(line(Sign::Added))),
                ),
            }
        }
        if let Some(line) = lines.get_mut(first) {
            line.starts_hunk = true;
        }
    }
    lines
}
