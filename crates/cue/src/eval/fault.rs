//! Why a value is missing. Most faults are dropped again, by a disjunction or a `!= _|_`.

use std::cell::Cell;

use base::{Diagnostic, Exceeded, did_you_mean};

use super::Evaluator;
use super::vertex::{Vertex, each};
use crate::store::{Label, Pos};
use crate::value::Atom;

pub type Res<'a, T> = Result<T, &'a Fault<'a>>;

#[derive(Clone)]
pub struct Fault<'a> {
    pub severity: Severity,
    pub message: &'a str,
    pub pos: Pos,
    /// The first vertex that it stopped.
    pub vertex: Cell<Option<&'a Vertex<'a>>>,
    /// Further places, each with its role.
    pub notes: &'a [(&'a str, Pos)],
    /// A label, and the struct in which a near one may be found.
    pub unknown: Option<(Label<'a>, &'a Vertex<'a>)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Severity {
    /// No further conjunct can mend it.
    Conflict,
    /// A further conjunct might. It counts only where a value is needed.
    Incomplete,
    /// The value depends on work that began at this level of the stack. It is never cached.
    Waiting(u32, Wait),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Wait {
    Value,
    /// Only the one who asks can still supply it, so `_|_` may take it for missing.
    OwnResult,
    /// A structural cycle, unless some other conjunct gives it data to end on.
    Foundation,
}

impl Fault<'_> {
    pub fn is_conflict(&self) -> bool {
        self.severity == Severity::Conflict
    }

    pub fn waits_for(&self) -> Option<u32> {
        if let Severity::Waiting(level, _) = self.severity {
            Some(level)
        } else {
            None
        }
    }
}

impl<'a> Evaluator<'a, '_> {
    pub fn draft(&self, severity: Severity, message: &str, pos: Pos) -> Fault<'a> {
        Fault {
            severity,
            message: self.store.text(message),
            pos,
            vertex: Cell::new(None),
            notes: &[],
            unknown: None,
        }
    }

    pub fn fault(&self, severity: Severity, message: &str, pos: Pos) -> &'a Fault<'a> {
        self.store.keep(self.draft(severity, message, pos))
    }

    pub fn conflict(&self, message: &str, pos: Pos) -> &'a Fault<'a> {
        self.fault(Severity::Conflict, message, pos)
    }

    pub fn incomplete(&self, message: &str, pos: Pos) -> &'a Fault<'a> {
        self.fault(Severity::Incomplete, message, pos)
    }

    pub fn cycle(&self, level: u32, wait: Wait, pos: Pos) -> &'a Fault<'a> {
        self.fault(
            Severity::Waiting(level, wait),
            "this value depends on itself",
            pos,
        )
    }

    pub fn noted(&self, fault: &Fault<'a>, note: &'a str, pos: Pos) -> &'a Fault<'a> {
        let notes = self.store.keep_all(&[fault.notes, &[(note, pos)]].concat());
        self.store.keep(Fault {
            notes,
            ..fault.clone()
        })
    }

    /// What a wait becomes once the work at `level` is over, if it waited for nothing else.
    pub fn after(&self, level: u32, fault: &'a Fault<'a>) -> &'a Fault<'a> {
        let severity = match fault.severity {
            Severity::Waiting(awaited, Wait::Foundation) if awaited >= level => Severity::Conflict,
            Severity::Waiting(awaited, _) if awaited >= level => Severity::Incomplete,
            _ => return fault,
        };
        self.store.keep(Fault {
            severity,
            ..fault.clone()
        })
    }

    /// Ends the run, even from inside a disjunction: a limit, or something that is not implemented.
    pub fn abort(&self, error: impl Into<Diagnostic>, pos: Pos) -> &'a Fault<'a> {
        let error = self
            .store
            .span(pos)
            .into_iter()
            .fold(error.into(), Diagnostic::at);
        self.aborted
            .get_or_init(|| (error, self.conflict("aborted", pos)))
            .1
    }

    pub fn refuse(&self, what: &str, pos: Pos) -> &'a Fault<'a> {
        self.abort(format!("CUE's {what} is not implemented"), pos)
    }

    pub fn within(&self, limit: Result<(), Exceeded>, pos: Pos) -> Res<'a, ()> {
        limit.map_err(|limit| self.abort(limit, pos))
    }

    /// An atom, as far as a message may show it.
    pub fn show(&self, atom: Atom) -> String {
        match atom {
            Atom::Null => "null".into(),
            _ if !self.may_show_values => format!("<{}>", atom.kind()),
            Atom::String(_) | Atom::Bytes(_) => {
                let text = atom.to_string();
                let cut = text.floor_char_boundary(80);
                format!(
                    "{:?}{}",
                    &text[..cut],
                    if cut < text.len() { "..." } else { "" }
                )
            }
            _ => atom.to_string(),
        }
    }

    pub fn diagnose(&self, fault: &Fault<'a>) -> Diagnostic {
        let mut error = self.store.error(fault.message, fault.pos);
        if let Some(path) = fault
            .vertex
            .get()
            .map(Vertex::path)
            .filter(|path| !path.is_empty())
        {
            error = error.prefixed(format_args!("`{path}`"));
        }
        for (note, pos) in fault.notes.iter().filter(|(_, pos)| *pos != fault.pos) {
            error = self
                .store
                .span(*pos)
                .into_iter()
                .fold(error, |error, span| error.with_note_at(*note, span));
        }
        error.with_optional_help(fault.unknown.and_then(|(label, among)| {
            let arcs = each(&among.state.get()?.shape.get()?.arcs)
                .filter(|arc| arc.each_conjunct().next().is_some());
            did_you_mean(label.text, arcs.filter_map(|arc| Some(arc.label()?.text)))
        }))
    }
}
