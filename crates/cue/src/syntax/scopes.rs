//! Binds names. A field may be used before it is declared, so uses wait until their scope ends.

use std::cell::Cell;

use base::Result;

use super::Parser;
use super::ast::{Binding, Decl, Expr, Node, Reference, Struct};
use crate::store::{Label, Pos};

#[derive(Clone, Copy)]
pub struct Declared<'a> {
    pub label: Label<'a>,
    pub binding: Binding<'a>,
    pub pos: Pos,
    /// An alias or a `let`, which must be unique in its scope.
    pub is_alias: bool,
    pub must_be_used: bool,
}

/// Where a scope's uses and declarations begin.
#[derive(Clone, Copy)]
pub struct Scope {
    first_use: usize,
    first_name: usize,
}

impl<'a> Parser<'a, '_> {
    pub(super) fn reference(&self, label: Label<'a>, pos: Pos) -> &'a Reference<'a> {
        self.store.keep(Reference {
            label,
            pos,
            up: Cell::new(0),
            binding: Cell::new(None),
        })
    }

    pub(super) fn open_scope(&self) -> Scope {
        Scope {
            first_use: self.free.len(),
            first_name: self.declared.len(),
        }
    }

    pub(super) fn declare_alias(
        &mut self,
        (label, pos): (Label<'a>, Pos),
        binding: Binding<'a>,
        must_be_used: bool,
    ) {
        self.declared.push(Declared {
            label,
            binding,
            pos,
            is_alias: true,
            must_be_used,
        });
    }

    /// Each scope is one frame when the code runs.
    pub(super) fn close_scope(&mut self, scope: Scope) -> Result<()> {
        let names = &self.declared[scope.first_name..];
        for alias in names
            .iter()
            .filter(|name| name.is_alias && name.label.text != "_")
        {
            let is_rival =
                |other: &Declared<'a>| other.label == alias.label && other.pos != alias.pos;
            let outer_fields = self.declared[..scope.first_name]
                .iter()
                .filter(|name| !name.is_alias);
            let is_let = matches!(alias.binding, Binding::Let(_)) && alias.must_be_used;
            if names.iter().any(is_rival) || is_let && outer_fields.into_iter().any(is_rival) {
                return Err(self.store.error(
                    format!("the name `{}` is already taken", alias.label),
                    alias.pos,
                ));
            }
            if alias.must_be_used
                && !self.free[scope.first_use..]
                    .iter()
                    .any(|name| name.label == alias.label)
            {
                return Err(self.store.error(
                    format!("`{}` is declared and never used", alias.label),
                    alias.pos,
                ));
            }
        }
        if scope.first_use < self.free.len() {
            for name in names.iter() {
                name.label.bound.set(Some(name.binding));
            }
            let claimed = self.free.extract_if(scope.first_use.., |name| {
                name.binding.set(name.label.bound.get());
                name.up
                    .set(name.up.get() + u32::from(name.binding.get().is_none()));
                name.binding.get().is_some()
            });
            claimed.for_each(drop);
            for name in names.iter() {
                name.label.bound.set(None);
            }
        }
        self.declared.truncate(scope.first_name);
        Ok(())
    }

    pub(super) fn finish_struct(
        &mut self,
        scope: Scope,
        decls: &[Decl<'a>],
        start: Pos,
    ) -> Result<&'a Expr<'a>> {
        self.close_scope(scope)?;
        let pos = self.since(start);
        Ok(self.store.expr(
            Node::Struct(
                self.store
                    .keep(Struct::new(self.store.keep_all(decls), pos)),
            ),
            pos,
        ))
    }
}
