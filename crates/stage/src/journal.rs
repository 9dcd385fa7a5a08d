//! What a stage tells `explain`, beyond the origins of its output.

use std::cell::RefCell;

use base::{Origins, Result, Source, Span};

use crate::Ledger;

/// For one run of one stage.
#[derive(Default)]
pub struct Journal {
    /// Says which kinds of object the drafts must hold. Without it, no draft is wanted.
    pub follows: Option<KindFilter>,
    pub values: RefCell<Vec<Ledger>>,
    pub drafts: RefCell<Vec<Draft>>,
}

pub type KindFilter = std::sync::Arc<dyn Fn(&str) -> bool + Send + Sync>;

/// Some of the objects, part of the way through the stage.
pub struct Draft {
    pub stream: Source,
    pub cause: Cause,
}

#[derive(Clone)]
pub enum Cause {
    /// The stage's own work.
    Stage,
    /// They have just been read or generated, and have no earlier state.
    Source,
    /// "the overlay" or "`namePrefix`", say, and where it stands. What the draft before held and this one lacks, it removed.
    Edit(&'static str, Option<Span>),
}

impl Journal {
    /// `write` prints the objects whose kinds pass the filter, with their origins. What cannot be printed yet may
    /// be mended by a later edit, so that is no error.
    pub fn draft(
        &self,
        cause: Cause,
        write: impl FnOnce(&KindFilter) -> Result<(String, Origins)>,
    ) {
        if let Some(Ok(printed)) = self.follows.as_ref().map(write) {
            self.enter(cause, printed);
        }
    }

    /// For one of many edits: two drafts of only the objects that it has touched. An edit's draft continues the one
    /// before it, so the next [`Self::draft`] of all objects must have another cause.
    pub fn edit(
        &self,
        cause: Cause,
        before: impl FnOnce(&KindFilter) -> Result<(String, Origins)>,
        after: impl FnOnce(&KindFilter) -> Result<(String, Origins)>,
    ) {
        let Some(follows) = &self.follows else { return };
        if let (Ok(before), Ok(after)) = (before(follows), after(follows))
            && before.0 != after.0
        {
            self.enter(Cause::Stage, before);
            self.enter(cause, after);
        }
    }

    fn enter(&self, cause: Cause, (text, origins): (String, Origins)) {
        let mut drafts = self.drafts.borrow_mut();
        let is_repeated = drafts
            .last()
            .is_some_and(|last| last.stream.bytes() == text.as_bytes());
        if !is_repeated || matches!(cause, Cause::Source) {
            let stream = Source::generated("a draft", text, origins);
            drafts.push(Draft { stream, cause });
        }
    }
}
