//! Applies a verb to any value. In a list, map or struct it applies to each part.

use base::{Result, check_bytes};

use super::Spec;
use crate::{ByteSlice, IntType, Object, Value, Walk};

impl Spec {
    pub(super) fn write(self, out: &mut Vec<u8>, value: &Value, walk: &mut Walk) -> Result<()> {
        let is_go_syntax = self.verb == 'v' && self.sharp;
        // With `%v`, the flags `+` and `#` choose a layout and do not reach the numbers.
        let scalar = if self.verb == 'v' {
            Self {
                plus: false,
                sharp: false,
                ..self
            }
        } else {
            self
        };
        let fits = match value {
            _ if self.verb == 'T' => scalar
                .with_verb('s')
                .string(out, value.type_name().as_bytes()),
            Value::Nil => self.verb == 'v' && self.padded(out, b"<nil>"),
            Value::Bool(truth) => {
                "tv".contains(self.verb) && self.padded(out, truth.to_string().as_bytes())
            }
            Value::Int(number, IntType::Uint8 | IntType::Uint64) if is_go_syntax => self
                .with_verb('x')
                .integer(out, number.cast_unsigned().into()),
            Value::Int(..) => scalar.integer(out, value.as_whole().unwrap_or_default()),
            Value::Float(number) => scalar.float(out, *number),
            Value::Complex(parts) => scalar.complex(out, *parts),
            Value::Str(text) => if is_go_syntax {
                scalar.with_verb('q')
            } else {
                scalar
            }
            .string(out, text),
            Value::List(_) | Value::Map(_) if is_go_syntax && value.is_nil() => {
                out.extend(format!("{}(nil)", value.type_name()).bytes());
                true
            }
            Value::List(list) => {
                let parts = list
                    .items()
                    .iter()
                    .map(|item| (None, item.clone()))
                    .collect();
                self.parts(out, value, ("[", "]"), parts, walk)
                    .map(|()| true)?
            }
            Value::Map(map) => {
                let parts = map
                    .entries()
                    .into_iter()
                    .map(|(key, value)| (Some(key.into()), value))
                    .collect();
                self.parts(out, value, ("map[", "]"), parts, walk)
                    .map(|()| true)?
            }
            Value::Object(object) => self.object(out, value, &**object, walk).map(|()| true)?,
        };
        if !fits {
            out.extend(format!("%!{}({}", self.verb, value.type_name()).bytes());
            if !matches!(value, Value::Nil) {
                out.push(b'=');
                // Not `%v`, which would take the flags for its own.
                let verb = match value {
                    Value::Bool(_) => 't',
                    Value::Int(..) => 'd',
                    Value::Str(_) => 's',
                    _ => 'g',
                };
                self.with_verb(verb).write(out, value, walk)?;
            }
            out.push(b')');
        }
        Ok(check_bytes(out.len())?)
    }

    fn object(
        self,
        out: &mut Vec<u8>,
        value: &Value,
        object: &dyn Object,
        walk: &mut Walk,
    ) -> Result<()> {
        let as_bytes = value
            .downcast()
            .filter(|_| self.verb != 'v')
            .map(|ByteSlice(bytes)| bytes.clone());
        let text = as_bytes.or_else(|| object.to_text().map(Into::into));
        if text.is_some_and(|text| self.string(out, &text)) {
            return Ok(());
        }
        if let Some(underlying) = object.underlying() {
            return self.write(out, &underlying?, walk);
        }
        let shows_names = self.verb == 'v' && (self.plus || self.sharp);
        let parts = object
            .fields()
            .into_iter()
            .map(|field| (shows_names.then(|| field.name.into()), field.value));
        self.parts(
            out,
            value,
            (if object.kind() == "ptr" { "&{" } else { "{" }, "}"),
            parts.collect(),
            walk,
        )
    }

    fn parts(
        self,
        out: &mut Vec<u8>,
        whole: &Value,
        (opening, closing): (&str, &str),
        parts: Vec<(Option<Value>, Value)>,
        walk: &mut Walk,
    ) -> Result<()> {
        let is_go_syntax = self.verb == 'v' && self.sharp;
        if is_go_syntax {
            out.extend(format!("{}{{", whole.type_name().replace('*', "&")).bytes());
        } else {
            out.extend(opening.bytes());
        }
        walk.inside(parts.len(), |walk| {
            for (index, (key, part)) in parts.iter().enumerate() {
                if index > 0 {
                    out.extend_from_slice(if is_go_syntax { b", " } else { b" " });
                }
                if let Some(key) = key {
                    match whole {
                        Value::Object(_) => super::write_plain(out, key)?,
                        _ => self.write(out, key, walk)?,
                    }
                    out.push(b':');
                }
                match part {
                    Value::Nil => out.extend(
                        if is_go_syntax {
                            "interface {}(nil)"
                        } else {
                            "<nil>"
                        }
                        .bytes(),
                    ),
                    _ => self.write(out, part, walk)?,
                }
            }
            Ok(())
        })?;
        out.extend(if is_go_syntax { "}" } else { closing }.bytes());
        Ok(())
    }

    pub(super) fn with_verb(self, verb: char) -> Self {
        Self { verb, ..self }
    }
}
