//! Go's `fmt`: `print` and `printf`, down to the `%!d(string=x)` that they write instead of failing.

mod pattern;
mod scalars;
mod values;

use base::Result;

pub use pattern::printf;

use crate::{Value, Walk};

/// One `%…` of a pattern.
#[derive(Clone, Copy, Default)]
struct Spec {
    verb: char,
    plus: bool,
    minus: bool,
    sharp: bool,
    space: bool,
    zero: bool,
    width: usize,
    precision: Option<usize>,
}

/// Appends a value as `%v` shows it.
pub fn write_plain(out: &mut Vec<u8>, value: &Value) -> Result<()> {
    Spec {
        verb: 'v',
        ..Spec::default()
    }
    .write(out, value, &mut Walk::default())
}

/// `fmt.Sprint`: a space goes between two values if neither is a string.
pub fn print(values: &[Value]) -> Result<Vec<u8>> {
    join(values, |a, b| {
        a.as_text().is_none() && b.as_text().is_none()
    })
}

pub fn join_spaced(values: &[Value]) -> Result<Vec<u8>> {
    join(values, |_, _| true)
}

fn join(values: &[Value], is_spaced: fn(&Value, &Value) -> bool) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    for (index, value) in values.iter().enumerate() {
        if index > 0 && is_spaced(&values[index - 1], value) {
            out.push(b' ');
        }
        write_plain(&mut out, value)?;
    }
    Ok(out)
}
