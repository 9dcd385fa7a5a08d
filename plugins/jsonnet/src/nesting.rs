//! Refuses text that would overflow the stack of the interpreter's parser, which has no limit of its own.

use base::{At, Result, Source};
use rsjsonnet_lang::arena::Arena;
use rsjsonnet_lang::interner::StrInterner;
use rsjsonnet_lang::lexer::Lexer;
use rsjsonnet_lang::span::SpanManager;
use rsjsonnet_lang::token::{STokenKind, TokenKind};

const MAX_BRACKETS: usize = 1000;
const MAX_DEPTH: usize = 10_000;

/// Overestimates: any token may open a level. A `,` or `;` closes those since the last bracket, `local` or `assert`.
pub fn check(source: &Source) -> Result<()> {
    use STokenKind::*;
    if source.bytes().len() <= MAX_BRACKETS {
        return Ok(());
    }
    let (arena, interner, mut spans) = (Arena::new(), StrInterner::new(), SpanManager::new());
    let (context, _) = spans.insert_source_context(source.bytes().len());
    let tokens = Lexer::new(
        &arena,
        &arena,
        &interner,
        &mut spans,
        context,
        source.bytes(),
    )
    .lex_to_eof(false);
    let (mut depth, mut floor, mut outer) = (0, 0, Vec::new());
    // The interpreter reports what cannot be scanned.
    for token in tokens.unwrap_or_default() {
        depth += 1;
        match token.kind {
            TokenKind::Simple(LeftBrace | LeftBracket | LeftParen) => {
                outer.push((depth, std::mem::replace(&mut floor, depth)))
            }
            TokenKind::Simple(RightBrace | RightBracket | RightParen) => {
                (depth, floor) = outer.pop().unwrap_or_default()
            }
            TokenKind::Simple(Local | Assert) => floor = depth,
            TokenKind::Simple(Comma | Semicolon) => depth = floor,
            _ => {}
        }
        if depth > MAX_DEPTH || outer.len() > MAX_BRACKETS {
            let (_, start, end) = spans.get_span(token.span);
            return Err("expressions nest too deep here").at(&source.span(start..end));
        }
    }
    Ok(())
}
