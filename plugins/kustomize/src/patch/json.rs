//! JSON 6902 patches, applied to nodes so that spans survive.
//!
//! As in kustomize, and unlike in the RFC: `replace` may add a key, an absent key reads as null, and a negative
//! index counts from the end.

use base::{At, Budget, Diagnostic, Result, did_you_mean};
use serde::Deserialize;
use yaml::{Kind, Matching, Node, Preset, Spanned};

use crate::kustomization::Text;
use crate::node::{self, Edit};
use crate::{aliases, write};

pub struct Operations(Vec<Spanned<Operation>>);

#[derive(Deserialize)]
struct Operation {
    op: Text,
    path: Text,
    from: Option<Text>,
    value: Option<Node>,
}

impl Operations {
    pub fn read(mut list: Node) -> Result<Self> {
        read_as_json(&mut list)?;
        yaml::from_node_as(&list, Matching::Loose).map(Self)
    }

    pub fn apply(&self, object: &mut Node, budget: &Budget) -> Result<()> {
        write::restyle(object, |text| Preset::KYAML.style_of(text))?;
        // The path of the last list or map that was put in since the whole object was checked.
        let mut unchecked = None;
        for operation in &self.0 {
            let Operation {
                op,
                path,
                from,
                value,
            } = &operation.value;
            let _level = budget.enter().at(&op.span)?;
            let null = || node::plain("null", &operation.span);
            let value = || value.clone().unwrap_or_else(null);
            let from = || {
                from.as_ref()
                    .ok_or("this operation needs `from`")
                    .at(&op.span)
            };
            let mut apply = || match op.as_str() {
                "add" => Place::find(object, path)?.add(value()),
                "remove" => Place::find(object, path)?.remove().map(drop),
                "replace" if path.is_empty() => {
                    value().pairs_mut().map(drop).map(|()| *object = value())
                }
                "replace" => Place::find(object, path)?.replace(value()),
                "move" => Place::find(object, from()?)?
                    .remove()
                    .and_then(|it| Place::find(object, path)?.add(it)),
                "copy" => {
                    let copy = Place::find(object, from()?)?
                        .get()?
                        .cloned()
                        .unwrap_or_else(null);
                    Place::find(object, path)?.add(copy)
                }
                "test" => {
                    let found = Place::find(object, path)?
                        .get()?
                        .cloned()
                        .unwrap_or_else(null);
                    let [found, wanted] =
                        [found, value()].map(|node| yaml::to_json(&node, &Preset::KYAML));
                    if found? == wanted? {
                        Ok(())
                    } else {
                        Err("the value is another".into())
                    }
                }
                _ => Err("expected `add`, `remove`, `replace`, `move`, `copy` or `test`")
                    .at(&op.span),
            };
            apply()
                .map_err(|error| {
                    error.prefixed(format!("`{}` fails at `{}`", op.value, path.value))
                })
                .at(&path.span)?;
            // A value from the patch cannot double the object, so until the end only its own depth matters.
            if operation.from.is_some() {
                node::check_size(object).at(&path.span)?;
                unchecked = None;
            } else if let Some(value) = &operation.value.value
                && value.text().is_none()
            {
                node::check_size_at(value, path.matches('/').count()).at(&path.span)?;
                unchecked = Some(path);
            }
        }
        match unchecked {
            Some(path) => node::check_size(object).at(&path.span),
            None => Ok(()),
        }
    }
}

/// Types a tree as Kubernetes reads YAML: `yes` is true, and every key is a string.
pub fn read_as_json(root: &mut Node) -> Result<()> {
    aliases::expand_as_json(root)?;
    node::walk(root, &mut |node| {
        if let Some(value) = node.scalar(&Preset::KUBERNETES)? {
            *node = write::spell(value, node);
        } else if node.is_map() {
            let mut map = node::empty_map(&node.span);
            for (key, value) in std::mem::take(node.pairs_mut()?) {
                let name = key.key(&Preset::KUBERNETES)?;
                map.remove(&name);
                map.set(&name, value)?;
            }
            *node = map;
        }
        Ok(())
    })
}

/// The last step of a path, and the map or list in which it is taken.
struct Place<'a> {
    parent: &'a mut Node,
    step: String,
}

impl<'a> Place<'a> {
    fn find(root: &'a mut Node, pointer: &str) -> Result<Self> {
        let mut steps = pointer
            .split('/')
            .skip(1)
            .map(|step| step.replace("~1", "/").replace("~0", "~"));
        let mut place = Self {
            parent: root,
            step: steps.next().ok_or("a path starts with `/`")?,
        };
        for step in steps {
            place = match place.position(0)? {
                Some(at) => Self {
                    parent: place.into_child(at)?,
                    step,
                },
                None => return Err(place.absent()),
            };
        }
        Ok(place)
    }

    /// `None` for an absent key. `room` is 1 where the end of a list counts as a position.
    fn position(&self, room: usize) -> Result<Option<usize>> {
        let step = &self.step;
        match &self.parent.kind {
            Kind::Map(pairs) => Ok(pairs.iter().position(|(key, _)| key.text() == Some(step))),
            Kind::List(items) => {
                let count = (items.len() + room) as isize;
                let index = if step == "-" && room > 0 {
                    Some(-1)
                } else {
                    step.parse::<isize>().ok()
                };
                let index = index.filter(|index| (-count..count).contains(index));
                let index = index
                    .ok_or_else(|| format!("a list of {} has no item `{step}`", items.len()))?;
                Ok(Some(index.rem_euclid(count) as usize))
            }
            _ => Err(format!("what should hold `{step}` is neither a map nor a list").into()),
        }
    }

    fn into_child(self, at: usize) -> Result<&'a mut Node> {
        Ok(if self.parent.is_map() {
            &mut self.parent.pairs_mut()?[at].1
        } else {
            &mut self.parent.items_mut()?[at]
        })
    }

    fn absent(&self) -> Diagnostic {
        let known = self.parent.pairs().iter().filter_map(|(key, _)| key.text());
        Diagnostic::new(format!("there is no key `{}`", self.step))
            .with_optional_help(did_you_mean(&self.step, known))
    }

    fn get(self) -> Result<Option<&'a Node>> {
        self.position(0)?
            .map(|at| self.into_child(at).map(|child| &*child))
            .transpose()
    }

    fn add(self, value: Node) -> Result<()> {
        match (self.position(1)?, &mut self.parent.kind) {
            (Some(at), Kind::List(items)) => items.insert(at, value),
            _ => self.replace(value)?,
        }
        Ok(())
    }

    fn replace(self, value: Node) -> Result<()> {
        match self.position(0)? {
            Some(at) => *self.into_child(at)? = value,
            None => self.parent.set(&self.step, value)?,
        }
        Ok(())
    }

    fn remove(self) -> Result<Node> {
        match (self.position(0)?, &mut self.parent.kind) {
            (Some(at), Kind::List(items)) => Ok(items.remove(at)),
            (Some(at), Kind::Map(pairs)) => Ok(pairs.remove(at).1),
            _ => Err(self.absent()),
        }
    }
}
