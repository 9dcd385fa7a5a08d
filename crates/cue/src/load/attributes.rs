//! The attributes that change what is loaded: `@if`, `@ignore`, `@experiment` and `@embed`.

use base::{Result, Secrecy, Source, bail};
use go::glob::{Dialect, Glob};

use super::{Loader, MAIN};
use crate::data::{self, Format};
use crate::syntax::ast::{Expr, Node, Op};
use crate::syntax::{Attribute, Header, Parser};
use crate::value::Atom;

impl<'a> Loader<'a, '_> {
    pub(super) fn is_built(&self, header: &Header) -> Result<bool> {
        let mut is_built = header
            .attributes
            .iter()
            .all(|attribute| attribute.name != "ignore");
        for attribute in header
            .attributes
            .iter()
            .filter(|attribute| attribute.name == "if")
        {
            let source = Source::new("@if", attribute.body.to_owned(), Secrecy::Public);
            let parsed = Parser::new(self.store, self.budget, &source, MAIN)
                .lone_expression()
                .ok();
            let invalid = || {
                self.store.error(
                    "`@if` takes tags joined by `!`, `&&` and `||`",
                    attribute.pos,
                )
            };
            is_built &= parsed
                .and_then(|(condition, _)| self.holds(condition))
                .ok_or_else(invalid)?;
        }
        Ok(is_built)
    }

    /// No tag is ever set.
    fn holds(&self, condition: &Expr) -> Option<bool> {
        let _level = self.budget.enter().ok()?;
        match condition.node {
            Node::Name(_) => Some(false),
            Node::Unary(Op::Not, operand) => Some(!self.holds(operand)?),
            Node::Binary(Op::And, left, right) => Some(self.holds(left)? & self.holds(right)?),
            Node::Binary(Op::Or, left, right) => Some(self.holds(left)? | self.holds(right)?),
            _ => None,
        }
    }

    pub(super) fn check_experiments(&self, header: &Header) -> Result<()> {
        match header
            .attributes
            .iter()
            .find(|attribute| attribute.name == "experiment" && attribute.body != "structcmp")
        {
            Some(found) => Err(self.store.error(
                format!("CUE's experiment `{}` is not implemented", found.body),
                found.pos,
            )),
            None => Ok(()),
        }
    }

    pub(super) fn embed(&self, attribute: &Attribute<'a>, folder: &str) -> Result<Node<'a>> {
        if self.module.is_none() {
            bail!(
                "`@embed` needs a module, and there is no `cue.mod/module.cue` at the top of the source"
            );
        }
        let option = |wanted: &str| {
            let mut options = attribute
                .body
                .split(',')
                .map(|option| option.split_once('=').unwrap_or((option, "")));
            options
                .find(|(name, _)| name.trim() == wanted)
                .map(|(_, value)| value.trim().trim_matches('"'))
        };
        if option("file")
            .or(option("glob"))
            .is_some_and(|path| path.starts_with('/') || path.split('/').any(|name| name == ".."))
        {
            bail!("`@embed` cannot reach outside the file's folder");
        }
        let (None, Some(pattern)) = (option("file"), option("glob")) else {
            let Some(file) = option("file").filter(|_| option("glob").is_none()) else {
                bail!("`@embed` needs either `file` or `glob`")
            };
            return Ok(self
                .embed_file(&format!("{folder}/{file}"), option("type"), attribute)?
                .node);
        };
        let glob = Glob::new(pattern, Dialect::Standard)
            .filter(|_| !pattern.contains("**"))
            .ok_or("this is not a valid glob")?;
        let is_shown = |file: &str| {
            file.split('/')
                .zip(pattern.split('/'))
                .all(|(name, part)| !name.starts_with('.') || part.starts_with('.'))
        };
        let mut fields = Vec::new();
        for file in self
            .files
            .list(folder, true)?
            .iter()
            .filter(|file| glob.matches(file) && is_shown(file))
        {
            fields.push((
                self.store.text(file),
                attribute.pos,
                self.embed_file(&format!("{folder}/{file}"), option("type"), attribute)?,
            ));
        }
        if fields.is_empty() && option("allowEmptyGlob").is_none() {
            bail!("no file matches `{pattern}`");
        }
        Ok(data::record(self.store, fields, attribute.pos))
    }

    fn embed_file(
        &self,
        path: &str,
        kind: Option<&str>,
        attribute: &Attribute,
    ) -> Result<&'a Expr<'a>> {
        let (store, path) = (self.store, path.trim_start_matches("./"));
        let kind = kind.or(path.rsplit('.').next()).unwrap_or_default();
        let source = if kind == "binary" {
            self.files.read_bytes(path)?
        } else {
            self.files.read(path)?
        };
        let Some(source) = source else {
            bail!("there is no file `{path}`")
        };
        let documents = match (kind, Format::of(&format!(".{kind}"))) {
            (_, Some(format)) if format != Format::Cue => self.documents(&source, format)?,
            ("binary" | "text" | "txt", _) => {
                let bytes = store.keep_all(source.bytes());
                let atom = str::from_utf8(bytes)
                    .ok()
                    .filter(|_| kind != "binary")
                    .map_or(Atom::Bytes(bytes), Atom::String);
                store.register(&source);
                vec![store.expr(Node::Atom(atom), attribute.pos)]
            }
            _ => bail!(
                "`@embed` cannot read `{path}` as `{kind}`; its `type` may be json, yaml, toml, text or binary"
            ),
        };
        if let [only] = documents[..] {
            Ok(only)
        } else {
            bail!("`{path}` must hold one document")
        }
    }

    pub fn documents(&self, source: &Source, format: Format) -> Result<Vec<&'a Expr<'a>>> {
        match format {
            Format::Json
                if source.name().ends_with(".json") && source.bytes().trim_ascii().is_empty() =>
            {
                bail!("`{}` is empty, which is not valid JSON", source.name())
            }
            Format::Json => data::from_json(self.store, self.budget, source),
            Format::Toml => Ok(vec![data::from_toml(self.store, source)?]),
            Format::Yaml | Format::Cue => data::from_yaml_file(self.store, source),
        }
    }
}
