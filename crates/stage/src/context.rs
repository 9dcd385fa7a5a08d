//! All that one run of a stage may know, apart from its files.

use std::cell::RefCell;
use std::sync::Arc;

use base::{Budget, Diagnostic, Result, Source, Span};
use k8s::Identity;
use sha2::{Digest, Sha256};
use yaml::Node;

use crate::{Cause, Draft, FileSet, Journal, RelPath, Stage, World};

pub struct Context<'a> {
    pub world: &'a Arc<dyn World>,
    /// The object that is being rendered.
    pub owner: &'a Identity,
    /// In order; the stage parses and merges them in its own dialect.
    pub values: Vec<Values>,
    pub budget: &'a Budget,
    /// Whether to note where each piece of output comes from. A normal render does not.
    pub recording: bool,
    /// For `explain`, which records too.
    pub journal: Option<&'a Journal>,
    pub warnings: RefCell<Vec<Diagnostic>>,
    /// Makes another stage, from its name and its fields as an App has them.
    pub build_stage: &'a BuildStage<'a>,
}

type BuildStage<'a> = dyn Fn(&str, &Node) -> Result<Box<dyn Stage>> + 'a;

#[derive(Clone)]
pub enum Values {
    File(Source),
    /// The `values` of a HelmRelease.
    Inline(Node),
    /// A folder of the root, which only some stages take.
    Folder(RelPath),
    Assignment(Assignment),
}

/// One `a.b[0]=c` of a `--set`.
#[derive(Clone, Debug)]
pub struct Assignment {
    pub path: Vec<Key>,
    pub value: Setting,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Key {
    Name(String),
    Index(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setting {
    Null,
    Bool(bool),
    Int(i64),
    Str(String),
    List(Vec<Setting>),
    /// A value of `--set-json` or `--data-value-yaml`. Even a map replaces what was there.
    Json(serde_json::Value),
}

impl Context<'_> {
    pub fn warn(&self, warning: Diagnostic) {
        self.warnings.borrow_mut().push(warning);
    }

    /// Runs another stage as a part of this one, within the same budget.
    pub fn run_nested(
        &self,
        stage: &str,
        fields: &Node,
        files: FileSet,
        values: Vec<Values>,
    ) -> Result<FileSet> {
        let nested = Context {
            values,
            warnings: RefCell::default(),
            ..*self
        };
        let result = (self.build_stage)(stage, fields)?.run(files, &nested);
        self.warnings
            .borrow_mut()
            .append(&mut nested.warnings.into_inner());
        if let Some(stream) = self
            .journal
            .and_then(|_| result.as_ref().ok()?.stream_text())
        {
            self.note_draft(Cause::Source, &stream);
        }
        result
    }

    /// For `explain`: objects that the stage has as text anyway.
    pub fn note_draft(&self, cause: Cause, stream: &Source) {
        if let Some(journal) = self.journal.filter(|journal| journal.follows.is_some()) {
            journal.drafts.borrow_mut().push(Draft {
                stream: stream.clone(),
                cause,
            });
        }
    }

    pub fn seeds(&self) -> Seeds {
        Seeds(
            Sha256::new()
                .chain_update(self.world.seed())
                .chain_update(format!("{}\0", self.owner)),
        )
    }
}

/// Gives each file of one object a seed of its own, so that one more password in one template does
/// not change those of the others.
pub struct Seeds(Sha256);

impl Seeds {
    pub fn for_file(&self, name: &[u8]) -> [u8; 32] {
        self.0.clone().chain_update(name).finalize().into()
    }
}
