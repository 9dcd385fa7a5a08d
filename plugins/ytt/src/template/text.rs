//! Text templates: `(@ code @)` and `(@= value @)`, where a `-` inside a bracket trims the text outside it.

use std::ops::Range;

use base::{At, Result, Span};
use memchr::memmem::find;

use super::{Code, Hook};

/// `locate` gives the place of a part of `text`.
pub fn compile(code: &mut Code, text: &[u8], locate: &dyn Fn(Range<usize>) -> Span) -> Result<()> {
    let (mut at, mut trims_start) = (0, false);
    loop {
        let opening = find(&text[at..], b"(@").map(|found| at + found);
        let mut literal = &text[at..opening.unwrap_or(text.len())];
        if let Some(stray) = find(literal, b"@)") {
            return Err("this `@)` closes nothing").at(&locate(at + stray..at + stray + 2));
        }
        let trims_end = opening.is_some_and(|opening| text.get(opening + 2) == Some(&b'-'));
        if trims_start {
            literal = go::unicode::trim_start_by(literal, char::is_whitespace);
        }
        if trims_end {
            literal = go::unicode::trim_end_by(literal, char::is_whitespace);
        }
        code.hook(Hook::Text(literal.into()), &locate(at..at));
        let Some(opening) = opening else {
            return Ok(());
        };
        let start = opening + 2 + usize::from(trims_end);
        let closing = find(&text[start..], b"@)")
            .filter(|&length| find(&text[start..start + length], b"(@").is_none());
        let closing = start
            + closing
                .ok_or("this `(@` has no `@)`")
                .at(&locate(opening..start))?;
        trims_start = text[start..closing].ends_with(b"-");
        let end = closing - usize::from(trims_start);
        if text[start..end].starts_with(b"=") {
            code.hook_with_arguments(Hook::Print, &text[start + 1..end], &locate(start + 1..end));
        } else {
            code.copy(&text[start..end], &locate(start..end));
            code.add("\n", &locate(start..end));
        }
        at = closing + 2;
    }
}
