//! Evaluates one file as the `jsonnet` program does, for a controller that embeds it.

use base::{At, Origins, Result, Source, Span};
use rsjsonnet_lang::arena::Arena;
use rsjsonnet_lang::program::{Program, Thunk, Value};
use stage::{Context, FileSet, RelPath};
use yaml::Spanned;

use crate::convert;
use crate::imports::Imports;

#[derive(Default)]
pub struct Call {
    /// The one that wins comes first.
    pub libraries: Vec<RelPath>,
    pub ext_vars: Vec<Variable>,
    /// They are passed only to a file that is a function.
    pub arguments: Vec<Variable>,
}

pub struct Variable {
    pub name: String,
    pub value: Spanned<String>,
    /// Whether the value is Jsonnet, and not a string.
    pub is_code: bool,
}

impl Call {
    /// Gives the result, and the start of the file.
    pub fn evaluate(
        &self,
        path: &RelPath,
        files: &FileSet,
        cx: &Context,
    ) -> Result<(serde_json::Value, Span)> {
        let arena = Arena::new();
        let mut program = crate::new_program(&arena);
        let mut imports = Imports::new(files, self.libraries.clone(), cx);
        for variable in last_of_each(&self.ext_vars) {
            let thunk = variable.load(&mut program, &mut imports)?;
            program.add_ext_var(program.intern_str(&variable.name), &thunk);
        }
        let (main, start) = imports.load_main(&mut program, path.as_str())?;
        let mut result = program.eval_value(&main, &mut imports);
        if result.as_ref().is_ok_and(Value::is_function) {
            let mut arguments = Vec::new();
            for variable in last_of_each(&self.arguments) {
                let thunk = variable.load(&mut program, &mut imports)?;
                arguments.push((program.intern_str(&variable.name), thunk));
            }
            result = program.eval_call(&main, &[], &arguments, &mut imports);
        }
        let value = result
            .map_err(|error| imports.explain(error, &program))
            .at(&start)?;
        Ok((convert::whole(&value, cx.budget).at(&start)?, start))
    }
}

impl Variable {
    fn load<'p>(
        &self,
        program: &mut Program<'p>,
        imports: &mut Imports<'_, 'p>,
    ) -> Result<Thunk<'p>> {
        let Spanned { value: text, span } = &self.value;
        if !self.is_code {
            return Ok(program.value_to_thunk(&Value::string(text)));
        }
        let name = format!("<{}>", self.name);
        let code = Source::generated(&name, text.clone(), Origins::of_data(text.as_bytes(), span));
        imports.load(program, RelPath::new(&name)?, code)
    }
}

fn last_of_each(all: &[Variable]) -> impl Iterator<Item = &Variable> {
    let by_name: std::collections::BTreeMap<_, _> = all
        .iter()
        .map(|variable| (&variable.name, variable))
        .collect();
    by_name.into_values()
}
