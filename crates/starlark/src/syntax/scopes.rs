//! Works out what each name means. A name may be used before the statement that binds it, so the
//! parser only notes uses and bindings, and they are matched up at the end.

use std::ops::Range;

use foldhash::HashMap;

use super::ast::Use;

#[derive(Clone, Copy)]
pub enum Meaning {
    /// In the function so many levels out; the outermost is the module.
    Variable {
        levels: usize,
        slot: usize,
    },
    Builtin(usize),
}

#[derive(Default)]
pub struct Scopes<'a> {
    scopes: Vec<Scope<'a>>,
    uses: Vec<Occurrence<'a>>,
    pub current: usize,
}

#[derive(Default)]
struct Scope<'a> {
    parent: Option<usize>,
    /// Else it is a comprehension, whose variables take slots of the function around it.
    is_function: bool,
    /// In order of binding, each with the number of uses that came before.
    bound: Vec<(&'a str, usize)>,
}

struct Occurrence<'a> {
    name: &'a str,
    scope: usize,
    range: Range<usize>,
    is_binding: bool,
}

pub struct Resolved {
    pub meanings: Vec<Meaning>,
    /// For each scope that is a function.
    pub slot_counts: Vec<usize>,
    pub globals: Vec<(String, usize)>,
}

impl<'a> Scopes<'a> {
    pub fn of_module() -> Self {
        Self {
            scopes: vec![Scope {
                is_function: true,
                ..Scope::default()
            }],
            ..Self::default()
        }
    }

    pub fn mention(&mut self, name: &'a str, range: Range<usize>) -> Use {
        self.uses.push(Occurrence {
            name,
            scope: self.current,
            range,
            is_binding: false,
        });
        self.uses.len() - 1
    }

    pub fn bind(&mut self, occurrence: Use) {
        self.uses[occurrence].is_binding = true;
        self.declare(self.uses[occurrence].name);
    }

    pub fn declare(&mut self, name: &'a str) {
        self.scopes[self.current]
            .bound
            .push((name, self.uses.len()));
    }

    pub fn enter(&mut self, is_function: bool) -> usize {
        self.scopes.push(Scope {
            parent: Some(self.current),
            is_function,
            bound: Vec::new(),
        });
        self.current = self.scopes.len() - 1;
        self.current
    }

    pub fn leave(&mut self) {
        self.current = self.scopes[self.current].parent.unwrap_or(0);
    }

    pub fn mark(&self) -> (usize, usize) {
        (self.uses.len(), self.scopes.len())
    }

    /// A comprehension shows itself only after its element, which was parsed since `mark`.
    pub fn enter_comprehension(&mut self, (first_use, first_scope): (usize, usize)) {
        let (outer, inner) = (self.current, self.enter(false));
        self.uses[first_use..]
            .iter_mut()
            .filter(|found| found.scope == outer)
            .for_each(|found| found.scope = inner);
        self.scopes[first_scope..inner]
            .iter_mut()
            .filter(|scope| scope.parent == Some(outer))
            .for_each(|scope| scope.parent = Some(inner));
    }

    fn outwards(&self, scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent)
    }

    /// The error is an undefined name, with a hint.
    pub fn resolve(&self) -> Result<Resolved, (&'a str, Range<usize>, Option<String>)> {
        let mut slot_counts = vec![0; self.scopes.len()];
        let mut slots: Vec<HashMap<&str, (usize, usize)>> =
            vec![HashMap::default(); self.scopes.len()];
        // Functions come first, so that their parameters get the first slots.
        for is_function in [true, false] {
            for (index, scope) in self
                .scopes
                .iter()
                .enumerate()
                .filter(|(_, scope)| scope.is_function == is_function)
            {
                let count = &mut slot_counts[self
                    .outwards(index)
                    .find(|&outer| self.scopes[outer].is_function)
                    .unwrap_or(0)];
                for &(name, uses_before) in &scope.bound {
                    slots[index]
                        .entry(name)
                        .or_insert_with(|| (std::mem::replace(count, *count + 1), uses_before));
                }
            }
        }
        let meaning = |(index, found): (usize, &Occurrence<'a>)| {
            let mut levels = 0;
            for scope in self.outwards(found.scope) {
                // At the top of a module, a name means the global only once that is bound: `len = len(x)`.
                let is_visible = |(_, uses_before): &&(usize, usize)| {
                    found.scope > 0 || found.is_binding || index >= *uses_before
                };
                if let Some(&(slot, _)) = slots[scope].get(found.name).filter(is_visible) {
                    return Ok(Meaning::Variable { levels, slot });
                }
                levels += usize::from(self.scopes[scope].is_function);
            }
            crate::library::names()
                .position(|name| name == found.name)
                .map(Meaning::Builtin)
                .ok_or_else(|| {
                    let visible = self
                        .outwards(found.scope)
                        .flat_map(|scope| slots[scope].keys().copied());
                    (
                        found.name,
                        found.range.clone(),
                        base::did_you_mean(
                            found.name,
                            visible.chain(crate::library::names().map(|name| name as &str)),
                        ),
                    )
                })
        };
        let meanings = self
            .uses
            .iter()
            .enumerate()
            .map(meaning)
            .collect::<Result<_, _>>()?;
        let globals = slots[0]
            .iter()
            .map(|(name, (slot, _))| ((*name).to_owned(), *slot))
            .collect();
        Ok(Resolved {
            meanings,
            slot_counts,
            globals,
        })
    }
}
