//! The `jsonnet` stage, on the `rsjsonnet-lang` interpreter.
//!
//! [`imports`] serves it files from the root, [`errors`] words its failures, and [`convert`] passes values in and out.
//! [`dialect`] makes its answers those of go-jsonnet.

mod call;
mod convert;
mod dialect;
mod errors;
mod imports;
mod nesting;

use std::collections::BTreeMap;

use base::{At, Diagnostic, Origin, Origins, Result, Span};
use rsjsonnet_lang::arena::Arena;
use rsjsonnet_lang::program::{EvalError, EvalErrorKind, Program, Thunk, Value};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use stage::{Context, Entry, FileSet, RelPath, Stage};
use yaml::{Node, Spanned};

pub use call::{Call, Variable};
use imports::Imports;

const DEFAULT_PATH: &str = "main.jsonnet";
const VALUES: &str = "values";
/// The interpreter counts more frames than `jsonnet` does, and keeps them on the heap.
const MAX_FRAMES: usize = 20_000;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Jsonnet {
    path: Option<Spanned<String>>,
    lib_paths: Vec<Spanned<String>>,
    ext_vars: BTreeMap<String, String>,
    /// The pipeline reads it.
    #[serde(rename = "valuesFrom")]
    #[schemars(with = "yaml::Node")]
    _values_from: IgnoredAny,
}

impl Jsonnet {
    pub fn from_app(fields: &Node) -> Result<Self> {
        yaml::from_node(fields)
    }

    /// The one that wins comes first.
    fn libraries(&self, files: &FileSet) -> Result<Vec<RelPath>> {
        let folder = |given: &Spanned<String>| {
            let path = RelPath::new(given)?;
            match files.root.entry(&path)? {
                Some(Entry::Folder) => Ok(path),
                _ => Err(Diagnostic::new(format!(
                    "there is no folder `{}`",
                    files.root.name_of(&path)
                ))),
            }
        };
        self.lib_paths
            .iter()
            .rev()
            .map(|given| folder(given).at(&given.span))
            .collect()
    }
}

impl Stage for Jsonnet {
    fn run(&self, files: FileSet, cx: &Context) -> Result<FileSet> {
        let arena = Arena::new();
        let mut program = new_program(&arena);
        for (name, text) in &self.ext_vars {
            let thunk = program.value_to_thunk(&Value::string(text));
            program.add_ext_var(program.intern_str(name), &thunk);
        }
        let mut imports = Imports::new(&files, self.libraries(&files)?, cx);
        let (main, start) = match &self.path {
            Some(path) => imports.load_main(&mut program, path).at(&path.span)?,
            None => imports.load_main(&mut program, DEFAULT_PATH)?,
        };
        let value = evaluate(&mut program, &main, &mut imports, cx).at(&start)?;
        let text = yaml::to_yaml_stream(&convert::objects(&value, cx.budget).at(&start)?)?;
        Ok(files.with_output(text, origins(start, cx)))
    }

    fn paths(&self, _: &FileSet) -> Vec<&str> {
        [
            stage::paths_or(&self.path, DEFAULT_PATH),
            self.lib_paths.iter().map(|path| path.as_str()).collect(),
        ]
        .concat()
    }
}

fn new_program(arena: &Arena) -> Program<'_> {
    let mut program = Program::new(arena);
    program.set_max_stack(MAX_FRAMES);
    dialect::natives::register(&mut program);
    program
}

/// A file that is a function is called with the argument `values`, if there are any or it needs one.
fn evaluate<'p>(
    program: &mut Program<'p>,
    main: &Thunk<'p>,
    imports: &mut Imports<'_, 'p>,
    cx: &Context,
) -> Result<Value<'p>> {
    let value = program
        .eval_value(main, imports)
        .map_err(|error| imports.explain(error, program))?;
    if !value.is_function() {
        let unused = Diagnostic::new("values are given, but this file takes none")
            .with_help("start it with `function(values)`");
        return if cx.values.is_empty() {
            Ok(value)
        } else {
            Err(unused)
        };
    }
    let needs_values = |error: &EvalError| matches!(&error.kind, EvalErrorKind::CallParamNotBound { span: None, param_name } if param_name == VALUES);
    let result = match cx
        .values
        .is_empty()
        .then(|| program.eval_call(main, &[], &[], imports))
    {
        Some(result) if !result.as_ref().is_err_and(needs_values) => result,
        _ => {
            let values = convert::from_json(&cx.merged_values()?, program);
            let argument = (program.intern_str(VALUES), program.value_to_thunk(&values));
            program.eval_call(main, &[], &[argument], imports)
        }
    };
    result.map_err(|error| imports.explain(error, program))
}

fn origins(start: Span, cx: &Context) -> Origins {
    if cx.recording {
        Origins::whole(Origin::computed(start))
    } else {
        Origins::NONE
    }
}
