//! Walks over whole values. A map may contain itself, or hold another twice at each of fifty levels,
//! so every walk counts its depth and its steps.

use base::{Diagnostic, Result, check_items};

use super::{List, Map, Value};

const MAX_DEPTH: usize = 2000;

#[derive(Default)]
pub struct Walk {
    depth: usize,
    steps: usize,
}

impl Walk {
    /// Runs `visit` one level further in, on a collection of so many children.
    pub fn inside<T>(
        &mut self,
        children: usize,
        visit: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.steps += children + 1;
        check_items(self.steps)?;
        if self.depth == MAX_DEPTH {
            return Err(
                Diagnostic::new(format!("the value nests more than {MAX_DEPTH} deep"))
                    .with_help("a map that was put inside itself has no end"),
            );
        }
        self.depth += 1;
        let result = visit(self);
        self.depth -= 1;
        result
    }
}

impl Map {
    pub fn deep_copy(&self) -> Result<Self> {
        self.copy_within(&mut Walk::default())
    }

    fn copy_within(&self, walk: &mut Walk) -> Result<Self> {
        let copy = self.shallow_copy();
        walk.inside(self.len(), |walk| {
            copy.change_values(|value| value.detach(walk))
        })?;
        Ok(copy)
    }
}

impl Value {
    pub fn deep_copy(mut self) -> Result<Self> {
        self.detach(&mut Walk::default())?;
        Ok(self)
    }

    fn detach(&mut self, walk: &mut Walk) -> Result<()> {
        match self {
            Self::Map(map) => *map = map.copy_within(walk)?,
            Self::List(list) if !list.items().is_empty() => {
                let mut items = list.items().to_vec();
                walk.inside(items.len(), |walk| {
                    items.iter_mut().try_for_each(|item| item.detach(walk))
                })?;
                *list = List::new(list.go_type, items);
            }
            _ => {}
        }
        Ok(())
    }

    /// Go's `reflect.DeepEqual`: the types must be the same too, so `1` is not `1.0`.
    pub fn deep_equal(&self, other: &Self) -> Result<bool> {
        self.equal_within(other, &mut Walk::default())
    }

    fn equal_within(&self, other: &Self, walk: &mut Walk) -> Result<bool> {
        let mut all_equal = |a: &[Value], b: &[Value]| {
            walk.inside(a.len(), |walk| {
                let mut pairs = a.iter().zip(b);
                pairs.try_fold(a.len() == b.len(), |so_far, (a, b)| {
                    Ok(so_far && a.equal_within(b, walk)?)
                })
            })
        };
        Ok(match (self, other) {
            (Self::Str(a), Self::Str(b)) => a == b,
            _ if self.type_name() != other.type_name() || self.is_nil() != other.is_nil() => false,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a, _), Self::Int(b, _)) => a == b,
            (Self::Float(a), Self::Float(b)) => a == b,
            (Self::Complex(a), Self::Complex(b)) => a == b,
            (Self::List(a), Self::List(b)) => all_equal(&a.items(), &b.items())?,
            (Self::Map(a), Self::Map(b)) if a.is_same(b) => true,
            (Self::Map(a), Self::Map(b)) => {
                let ((a_keys, a), (b_keys, b)): ((Vec<_>, Vec<_>), (Vec<_>, Vec<_>)) = (
                    a.entries().into_iter().unzip(),
                    b.entries().into_iter().unzip(),
                );
                a_keys == b_keys && all_equal(&a, &b)?
            }
            (Self::Object(a), Self::Object(b)) => {
                let parts = |value: &Value, object: &dyn super::Object| -> Result<Vec<Value>> {
                    let inner = object
                        .underlying()
                        .is_some()
                        .then(|| value.clone().plain())
                        .transpose()?;
                    let fields = object.fields().into_iter().map(|field| field.value);
                    Ok(fields
                        .chain(inner)
                        .chain(object.to_text().map(Value::from))
                        .collect())
                };
                all_equal(&parts(self, &**a)?, &parts(other, &**b)?)?
            }
            _ => true,
        })
    }
}
