//! The arguments of a call, and the counting of them that every builtin needs.

use base::{Diagnostic, Result, bail, did_you_mean};

use super::{Bytes, Value};

#[derive(Clone, Default)]
pub struct Args {
    pub positional: Vec<Value>,
    pub named: Vec<(Bytes, Value)>,
}

impl Args {
    pub fn of(positional: impl Into<Vec<Value>>) -> Self {
        Self {
            positional: positional.into(),
            named: Vec::new(),
        }
    }

    /// Takes out the named arguments, each of which must be one of `names`.
    pub fn options<const N: usize>(&mut self, names: [&str; N]) -> Result<[Option<Value>; N]> {
        let mut found = [const { None }; N];
        for (name, value) in self.named.drain(..) {
            let name = String::from_utf8_lossy(&name);
            let unknown = || {
                Diagnostic::new(format!("unknown argument `{name}`"))
                    .with_optional_help(did_you_mean(&name, names))
            };
            found[names
                .iter()
                .position(|known| *known == name)
                .ok_or_else(unknown)?] = Some(value);
        }
        Ok(found)
    }

    /// `R` required arguments and up to `O` more, all by position.
    pub fn split<const R: usize, const O: usize>(
        mut self,
    ) -> Result<([Value; R], [Option<Value>; O])> {
        self.options([])?;
        let given = self.positional.len();
        if !(R..=R + O).contains(&given) {
            let (bound, wanted) = if O == 0 {
                ("", R)
            } else if given < R {
                ("at least ", R)
            } else {
                ("at most ", R + O)
            };
            bail!("got {given} arguments, want {bound}{wanted}");
        }
        let mut values = self.positional.into_iter();
        Ok((
            std::array::from_fn(|_| values.next().unwrap_or_default()),
            std::array::from_fn(|_| values.next()),
        ))
    }

    pub fn exactly<const N: usize>(self) -> Result<[Value; N]> {
        self.split::<N, 0>().map(|(required, _)| required)
    }

    /// Optional parameters that may be given by position or by name.
    pub fn either_way<const N: usize>(mut self, names: [&str; N]) -> Result<[Option<Value>; N]> {
        let mut found = self.options(names)?;
        for ((slot, value), name) in found.iter_mut().zip(self.split::<0, N>()?.1).zip(names) {
            if value.is_some() && std::mem::replace(slot, value).is_some() {
                bail!("the argument `{name}` is given twice");
            }
        }
        Ok(found)
    }

    /// The named arguments, with their names as strings.
    pub fn named_entries(&mut self) -> impl Iterator<Item = (Value, Value)> {
        self.named
            .drain(..)
            .map(|(name, value)| (Value::Str(name), value))
    }
}
