//! Writes data byte for byte as CUE does, since configurations hash the text.

use base::{Result, check_bytes};
use data_encoding::BASE64;
use yaml::{Preset, Scalar, Writer};

use super::Data;
use crate::value::Atom;

impl Data<'_> {
    pub fn to_yaml(&self) -> Result<String> {
        let mut writer = Writer::new(&Preset::CUE);
        self.write_yaml(&mut writer)?;
        Ok(writer.finish())
    }

    fn write_yaml(&self, writer: &mut Writer) -> Result<()> {
        check_bytes(writer.offset())?;
        match self {
            Self::Atom(Atom::Null) => writer.scalar(&Scalar::Null),
            Self::Atom(Atom::Bool(truth)) => writer.scalar(&Scalar::Bool(*truth)),
            Self::Atom(Atom::Int(whole)) => writer.scalar(&Scalar::Int((*whole).into())),
            Self::Atom(float @ Atom::Float(_)) => write_float(writer, &float.to_string()),
            Self::Atom(Atom::BigInt(text)) => writer.verbatim(text),
            Self::Atom(Atom::String(text)) => writer.scalar(&Scalar::Str((*text).into())),
            Self::Atom(Atom::Bytes(bytes)) => {
                writer.verbatim(format!("!!binary {}", BASE64.encode(bytes)).trim_end())
            }
            Self::List(items) => {
                writer.begin_list();
                for item in items {
                    match item {
                        // Only as a list's item does a float keep its spelling.
                        Self::Atom(Atom::Float(text)) => write_float(writer, text),
                        _ => item.write_yaml(writer)?,
                    }
                }
                writer.end();
            }
            Self::Struct(fields) => {
                writer.begin_map();
                for (name, value) in fields {
                    writer.key(name);
                    value.write_yaml(writer)?;
                }
                writer.end();
            }
        }
        Ok(())
    }

    pub fn to_json(&self) -> Result<String> {
        let mut out = Vec::new();
        self.write_json(&mut out)?;
        Ok(String::from_utf8_lossy(&out).into_owned())
    }

    fn write_json(&self, out: &mut Vec<u8>) -> Result<()> {
        check_bytes(out.len())?;
        match self {
            Self::Atom(Atom::String(text)) => go::json::write_string(out, text.as_bytes(), false),
            Self::Atom(Atom::Bytes(bytes)) => {
                go::json::write_string(out, BASE64.encode(bytes).as_bytes(), false)
            }
            Self::Atom(atom) => out.extend(atom.to_string().bytes()),
            Self::List(items) => {
                out.push(b'[');
                for (index, item) in items.iter().enumerate() {
                    out.extend((index > 0).then_some(b','));
                    item.write_json(out)?;
                }
                out.push(b']');
            }
            Self::Struct(fields) => {
                out.push(b'{');
                for (index, (name, value)) in fields.iter().enumerate() {
                    out.extend((index > 0).then_some(b','));
                    go::json::write_string(out, name.as_bytes(), false);
                    out.push(b':');
                    value.write_json(out)?;
                }
                out.push(b'}');
            }
        }
        Ok(())
    }
}

fn write_float(writer: &mut Writer, text: &str) {
    let point = if text.contains(['.', 'e', 'E']) {
        ""
    } else {
        "."
    };
    writer.verbatim(&format!("{text}{point}"));
}
