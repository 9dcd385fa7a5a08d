//! `str` and `repr`.

use std::rc::Rc;

use base::{Result, bail, check_bytes};

use super::{Bytes, Value};

const MAX_DEPTH: usize = 2000;

impl Value {
    /// A string is itself; anything else is its `repr`.
    pub fn to_str(&self) -> Result<Bytes> {
        self.as_str()
            .cloned()
            .or_else(|_| self.repr().map(Into::into))
    }

    pub fn repr(&self) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        self.write(&mut out, &mut Vec::new()).map(|()| out)
    }

    /// `enclosing` holds the collections that are being written; one inside itself shows as `...`.
    fn write(&self, out: &mut Vec<u8>, enclosing: &mut Vec<*const ()>) -> Result<()> {
        let (address, opening, closing) = match self {
            Self::List(list) => (Rc::as_ptr(list).cast(), "[", "]"),
            Self::Tuple(items) => (
                Rc::as_ptr(items).cast(),
                "(",
                if items.read().len() == 1 { ",)" } else { ")" },
            ),
            Self::Dict(dict) => (Rc::as_ptr(dict).cast(), "{", "}"),
            Self::Set(set) => (Rc::as_ptr(set).cast(), "set([", "])"),
            Self::Str(text) => return quote(out, text),
            other => {
                out.extend(other.show_scalar().bytes());
                return Ok(check_bytes(out.len())?);
            }
        };
        out.extend(opening.bytes());
        if enclosing.len() == MAX_DEPTH {
            bail!("the value nests more than {MAX_DEPTH} deep");
        } else if enclosing.contains(&address) {
            out.extend(b"...");
        } else {
            enclosing.push(address);
            let entries = self.entries().unwrap_or_default();
            for (index, element) in self.elements()?.iter().enumerate() {
                out.extend(if index > 0 { ", " } else { "" }.bytes());
                element.write(out, enclosing)?;
                if let Some((_, value)) = entries.get(index) {
                    out.extend(b": ");
                    value.write(out, enclosing)?;
                }
            }
            enclosing.pop();
        }
        out.extend(closing.bytes());
        Ok(check_bytes(out.len())?)
    }

    fn show_scalar(&self) -> String {
        match self {
            Self::Bool(true) => "True".into(),
            Self::Bool(false) => "False".into(),
            Self::Int(number) => number.to_string(),
            Self::Big(number) => number.to_string(),
            Self::Float(number) => go::float::general(*number, Some(6)),
            Self::Range(steps) if steps.step != 1 => {
                format!("range({}, {}, {})", steps.start, steps.stop, steps.step)
            }
            Self::Range(steps) if steps.start != 0 => {
                format!("range({}, {})", steps.start, steps.stop)
            }
            Self::Range(steps) => format!("range({})", steps.stop),
            Self::Function(function) => format!("<function {}>", function.name()),
            Self::Builtin(builtin) => match builtin.owner {
                Some(owner) => format!("<built-in method {} of {owner} value>", builtin.name),
                None => format!("<built-in function {}>", builtin.name),
            },
            Self::Object(object) => object.show(),
            _ => "None".into(),
        }
    }
}

fn quote(out: &mut Vec<u8>, text: &[u8]) -> Result<()> {
    go::quote::write(out, text, b'"', false);
    Ok(check_bytes(out.len())?)
}
