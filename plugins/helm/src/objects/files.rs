//! `.Files`. A file is read only when a template asks for its content.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use base::{Result, bail};
use go::glob::{Dialect, Glob};
use gotemplate::{Args, ByteSlice, List, Map, Object, Text, Value};
use stage::File;

pub struct Files(BTreeMap<Text, Rc<Lazy>>);

struct Lazy {
    file: File,
    content: OnceCell<Result<Text>>,
}

impl Lazy {
    fn read(&self) -> Result<Text> {
        self.content
            .get_or_init(|| crate::chart::read_bytes(&self.file).map(|bytes| bytes[..].into()))
            .clone()
    }
}

impl Files {
    pub fn new(files: &[(String, File)]) -> Self {
        let lazy = |file: &File| {
            Rc::new(Lazy {
                file: file.clone(),
                content: OnceCell::new(),
            })
        };
        Self(
            files
                .iter()
                .map(|(path, file)| (path.as_str().into(), lazy(file)))
                .collect(),
        )
    }

    /// A missing file is empty.
    fn get(&self, path: &Text) -> Result<Text> {
        self.0
            .get(path)
            .map_or(Ok(Text::default()), |file| file.read())
    }

    /// A malformed pattern fits everything.
    fn glob(&self, pattern: &Text) -> Value {
        let glob = Glob::new(&pattern.lossy(), Dialect::Gobwas);
        let fitting = self
            .0
            .iter()
            .filter(|(path, _)| glob.as_ref().is_none_or(|glob| glob.matches(&path.lossy())));
        Value::object(Self(
            fitting
                .map(|(path, file)| (path.clone(), file.clone()))
                .collect(),
        ))
    }

    fn lines(&self, path: &Text) -> Result<List> {
        let text = self.get(path)?;
        if text.is_empty() && self.0.contains_key(path) {
            bail!("`Lines` fails on an empty file, such as `{path}`");
        }
        let lines = text
            .strip_suffix(b"\n")
            .unwrap_or(&text)
            .split(|&byte| byte == b'\n');
        Ok(List::of_strings(lines.filter(|_| !text.is_empty())))
    }

    /// YAML for a ConfigMap's or Secret's `data`, keyed by the files' last names.
    fn as_data(&self, encode: fn(Text) -> Value) -> Result<Text> {
        let entries = self
            .0
            .iter()
            .map(|(path, file)| Ok((go::path::base(path), encode(file.read()?))));
        crate::functions::to_yaml(&entries.collect::<Result<Map>>()?.into())
    }
}

impl Object for Files {
    fn type_name(&self) -> &'static str {
        "engine.files"
    }

    fn kind(&self) -> &'static str {
        "map"
    }

    fn underlying(&self) -> Option<Result<Value>> {
        let entries = self
            .0
            .iter()
            .map(|(path, file)| Ok((path.clone(), Value::object(ByteSlice(file.read()?)))));
        Some(entries.collect::<Result<Map>>().map(Value::from))
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn call_method(&self, args: &mut Args) -> Option<Result<Value>> {
        let bytes = |path: &Text| self.get(path).map(|bytes| Value::object(ByteSlice(bytes)));
        Some(match args.call.name {
            b"Get" => args.apply(|path: Text| self.get(&path)),
            b"GetBytes" => args.apply(|path: Text| bytes(&path)),
            b"Glob" => args.apply(|pattern: Text| self.glob(&pattern)),
            b"Lines" => args.apply(|path: Text| self.lines(&path)),
            b"AsConfig" => args.apply(|| self.as_data(Value::from)),
            b"AsSecrets" => {
                args.apply(|| self.as_data(|bytes| data_encoding::BASE64.encode(&bytes).into()))
            }
            // It is a map, so any other name is a file's.
            name if args.is_empty() => bytes(&name.into()),
            _ => return None,
        })
    }
}
