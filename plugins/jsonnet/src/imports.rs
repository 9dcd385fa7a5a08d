//! Serves the interpreter its files, and knows which file a position is in.

use std::collections::{BTreeMap, HashMap};

use base::{Diagnostic, Result, Source, Span, bail};
use rsjsonnet_lang::interner::InternedStr;
use rsjsonnet_lang::program::{
    Callbacks, EvalError, EvalStackTraceItem, ImportError, NativeError, Program, Thunk, Value,
};
use rsjsonnet_lang::span::{SpanContextId, SpanId};
use stage::{Context, Entry, File, FileSet, RelPath};

use crate::dialect::rewrite::{Offsets, rewrite};
use crate::dialect::{LIBRARY, LIBRARY_NAME, natives};
use crate::{errors, nesting};

pub struct Imports<'a, 'p> {
    files: &'a FileSet,
    libraries: Vec<RelPath>,
    cx: &'a Context<'a>,
    loaded: BTreeMap<RelPath, Thunk<'p>>,
    sources: HashMap<SpanContextId, (RelPath, Source, Offsets)>,
    library: Option<Thunk<'p>>,
    /// The interpreter can carry no error of ours.
    failure: Option<Diagnostic>,
}

impl<'a, 'p> Imports<'a, 'p> {
    pub fn new(files: &'a FileSet, libraries: Vec<RelPath>, cx: &'a Context<'a>) -> Self {
        Self {
            files,
            libraries,
            cx,
            loaded: BTreeMap::new(),
            sources: HashMap::new(),
            library: None,
            failure: None,
        }
    }

    /// With the position of its first line.
    pub fn load_main(
        &mut self,
        program: &mut Program<'p>,
        path: &str,
    ) -> Result<(Thunk<'p>, Span)> {
        let path = RelPath::new(path)?;
        let Some(Entry::File(file)) = self.files.root.entry(&path)? else {
            bail!("there is no file `{}`", self.files.root.name_of(&path));
        };
        let source = file.text()?.with_line_feeds();
        Ok((self.load(program, path, source.clone())?, source.span(0..0)))
    }

    pub fn explain(&mut self, error: EvalError, program: &Program) -> Diagnostic {
        let failure = self.failure.take();
        errors::of_evaluation(error, failure, &|id| self.span(id, program))
    }

    pub fn load(
        &mut self,
        program: &mut Program<'p>,
        path: RelPath,
        source: Source,
    ) -> Result<Thunk<'p>> {
        nesting::check(&source)?;
        let (text, offsets) = rewrite(&source)?;
        let (context, _) = program.span_manager_mut().insert_source_context(text.len());
        self.sources
            .insert(context, (path.clone(), source, offsets));
        let loaded = program.load_source(context, &text, true, path.as_str());
        let thunk =
            loaded.map_err(|error| errors::of_loading(error, &|id| self.span(id, program)))?;
        self.loaded.insert(path, thunk.clone());
        Ok(thunk)
    }

    fn library(&mut self, program: &mut Program<'p>) -> Result<Thunk<'p>> {
        if let Some(library) = &self.library {
            return Ok(library.clone());
        }
        let (context, _) = program
            .span_manager_mut()
            .insert_source_context(LIBRARY.len());
        let loaded = program.load_source(context, LIBRARY.as_bytes(), true, LIBRARY_NAME);
        let library = loaded.map_err(|error| errors::of_loading(error, &|_| None))?;
        Ok(self.library.insert(library).clone())
    }

    /// `None` inside the standard library.
    fn span(&self, id: SpanId, program: &Program) -> Option<Span> {
        let (context, start, end) = program.span_manager().get_span(id);
        let (_, source, offsets) = self.sources.get(&context)?;
        Some(source.span(offsets.original(start)..offsets.original(end)))
    }

    /// Beside the importing file, or else in a library.
    fn find(&self, name: &str, from: SpanId, program: &Program) -> Result<(RelPath, File)> {
        let _level = self.cx.budget.enter()?;
        let importer = self.sources.get(&program.span_manager().get_span(from).0);
        let beside = importer.map(|(path, ..)| format!("{path}/../{name}"));
        let candidates = beside.into_iter().chain(
            self.libraries
                .iter()
                .map(|folder| format!("{folder}/{name}")),
        );
        for path in candidates
            .filter(|_| !name.starts_with('/'))
            .filter_map(|path| RelPath::new(&path).ok())
        {
            if let Some(Entry::File(file)) = self.files.root.entry(&path)? {
                return Ok((path, file));
            }
        }
        Err(Diagnostic::new(format!("there is no file `{name}` to import"))
            .with_help("it must be inside the source, and is looked for beside this file and in `libPaths`"))
    }

    fn reported<T>(&mut self, result: Result<T>) -> Result<T, ImportError> {
        result.map_err(|error| {
            self.failure = Some(error);
            ImportError
        })
    }
}

impl<'p> Callbacks<'p> for Imports<'_, 'p> {
    fn import(
        &mut self,
        program: &mut Program<'p>,
        from: SpanId,
        name: &str,
    ) -> Result<Thunk<'p>, ImportError> {
        if name == LIBRARY_NAME {
            let library = self.library(program);
            return self.reported(library);
        }
        let thunk =
            self.find(name, from, program)
                .and_then(|(path, file)| match self.loaded.get(&path) {
                    Some(thunk) => Ok(thunk.clone()),
                    None => self.load(program, path, file.text()?.with_line_feeds()),
                });
        self.reported(thunk)
    }

    fn import_str(
        &mut self,
        program: &mut Program<'p>,
        from: SpanId,
        name: &str,
    ) -> Result<String, ImportError> {
        let from_file = || self.find(name, from, program)?.1.text();
        let source = if name == "-" {
            self.files.named_stream()
        } else {
            from_file()
        };
        self.reported(source.map(|source| String::from_utf8_lossy(source.bytes()).into_owned()))
    }

    fn import_bin(
        &mut self,
        program: &mut Program<'p>,
        from: SpanId,
        name: &str,
    ) -> Result<Vec<u8>, ImportError> {
        let bytes = self
            .find(name, from, program)
            .and_then(|(_, file)| file.bytes());
        self.reported(bytes.map(Vec::from))
    }

    fn trace(&mut self, program: &mut Program<'p>, message: &str, stack: &[EvalStackTraceItem]) {
        let place = stack
            .iter()
            .rev()
            .filter_map(errors::place)
            .find_map(|(_, id)| self.span(id, program));
        self.cx.warn(
            place
                .into_iter()
                .fold(Diagnostic::new(format!("trace: {message}")), Diagnostic::at),
        );
    }

    fn native_call(
        &mut self,
        program: &mut Program<'p>,
        name: InternedStr<'p>,
        arguments: &[Value<'p>],
    ) -> Result<Value<'p>, NativeError> {
        let budget = self.cx.budget;
        let result = natives::call(name.value(), arguments, program, self, budget);
        self.reported(result).map_err(|_| NativeError)
    }
}
