//! A path of fields in the objects of some type.

use std::borrow::Cow;

use base::{Result, bail};
use compact_str::CompactString;
use schemars::JsonSchema;
use serde::Deserialize;
use yaml::{Kind, Node};

use super::Row;
use crate::node::{self, Edit};
use crate::resource::{Id, Resource};

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FieldSpec {
    #[schemars(with = "String")]
    pub group: CompactString,
    #[schemars(with = "String")]
    pub version: CompactString,
    #[schemars(with = "String")]
    pub kind: CompactString,
    /// Names between slashes. Lists on the way are entered. `name[]` is a list, and `\/` a slash in a name.
    pub path: String,
    pub create: bool,
}

/// What a transformer needs at the end of a path whose spec says `create`.
#[derive(Clone, Copy, PartialEq)]
pub enum Leaf {
    Existing,
    Scalar,
    Map,
}

type Visit<'a> = dyn FnMut(&mut Node) -> Result<()> + 'a;

impl FieldSpec {
    pub fn everywhere(path: &str) -> Self {
        Self {
            path: path.into(),
            create: true,
            ..Self::default()
        }
    }

    pub fn is_for(&self, id: &Id) -> bool {
        covers(self.type_names(), [id.kind, id.group, id.version])
    }

    /// Whatever the object's type.
    pub fn visit(&self, resource: &mut Resource, leaf: Leaf, visit: &mut Visit) -> Result<()> {
        let path = self.path.strip_prefix('/').unwrap_or(&self.path);
        if self.create {
            node::check_steps(path.bytes().filter(|&byte| byte == b'/').count())?;
        }
        follow(
            &mut resource.node,
            Some(path),
            if self.create { leaf } else { Leaf::Existing },
            visit,
        )
        .map_err(|error| resource.blame(error.with_note(format!("on the path `{path}`"))))
    }
}

impl Row for FieldSpec {
    fn type_names(&self) -> [&str; 3] {
        [&self.kind, &self.group, &self.version]
    }

    /// As in kustomize, a spec is dropped if its path is there already for the same types, or for some of them.
    fn merge(specs: &mut Vec<Self>, more: &[Self]) -> Result<()> {
        for spec in more {
            match specs.iter().find(|known| {
                known.path == spec.path && covers(spec.type_names(), known.type_names())
            }) {
                Some(known) if known.create != spec.create => {
                    bail!(
                        "two field specs for `{}` disagree about `create`",
                        spec.path
                    )
                }
                Some(_) => {}
                None => specs.push(spec.clone()),
            }
        }
        Ok(())
    }
}

/// Each spec that is for the object's type.
pub fn visit_all<'a>(
    specs: impl IntoIterator<Item = &'a FieldSpec>,
    resource: &mut Resource,
    leaf: Leaf,
    visit: &mut Visit,
) -> Result<()> {
    let id = resource.id();
    let chosen: Vec<_> = specs.into_iter().filter(|spec| spec.is_for(&id)).collect();
    chosen
        .into_iter()
        .try_for_each(|spec| spec.visit(resource, leaf, visit))
}

/// An empty name in `general` stands for any.
pub fn covers(general: [&str; 3], special: [&str; 3]) -> bool {
    general
        .iter()
        .zip(special)
        .all(|(wanted, found)| wanted.is_empty() || *wanted == found)
}

/// The first name of a path, and the rest.
pub fn split_first(path: &str, separator: u8) -> (Cow<'_, str>, Option<&str>) {
    let (bytes, mut has_backslash) = (path.as_bytes(), false);
    let end = (0..bytes.len()).find(|&at| {
        has_backslash |= bytes[at] == b'\\';
        bytes[at] == separator && !bytes[..at].ends_with(b"\\")
    });
    let (name, rest) = end.map_or((path, None), |at| (&path[..at], Some(&path[at + 1..])));
    let separator = char::from(separator);
    let unescaped = || name.replace(&format!("\\{separator}"), &separator.to_string());
    (
        if has_backslash {
            unescaped().into()
        } else {
            name.into()
        },
        rest,
    )
}

fn follow(node: &mut Node, path: Option<&str>, leaf: Leaf, visit: &mut Visit) -> Result<()> {
    let Some(path) = path else { return visit(node) };
    if !node.is_map() {
        let items = if node.text().is_some() && !node.is_null() {
            Err(node.expected("a map or a list"))
        } else {
            node.items_mut()
        };
        return items?
            .iter_mut()
            .try_for_each(|item| follow(item, Some(path), leaf, visit));
    }
    let (name, rest) = split_first(path, b'/');
    let (name, is_list) = name
        .strip_suffix("[]")
        .map_or((&*name, false), |name| (name, true));
    if name.bytes().all(|byte| byte.is_ascii_digit()) || name == "*" || name.starts_with('[') {
        return Err(format!("expected the name of a field, found `{name}`").into());
    }
    let blank = match leaf {
        _ if is_list => Some(Kind::List(Vec::new())),
        Leaf::Existing => None,
        Leaf::Scalar if rest.is_none() => Some(Kind::Scalar("".into())),
        Leaf::Scalar | Leaf::Map => Some(Kind::Map(Vec::new())),
    };
    if blank.is_some() && !is_list && node.field(name).is_none() {
        let absent = node::plain("", &node.span);
        node.set(name, absent)?;
    }
    let Some(child) = node.field_mut(name) else {
        return Ok(());
    };
    if let Some(blank) = blank.filter(|_| child.is_null()) {
        *child = node::new(blank, &child.span);
    }
    follow(child, rest, leaf, visit)
}
