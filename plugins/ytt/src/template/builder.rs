//! Builds the YAML or text that a running template's hooks describe.

use std::ops::Range;
use std::rc::Rc;

use base::reads::{self, Feed};
use base::{Diagnostic, Result, check_bytes, check_items};
use starlark::{Args, Value};

use super::{Hook, Template};
use crate::data::{Annotation, Data, Item, Places, Record, Shape};

/// The type of what `template.replace` returns, having done its work.
const REPLACED: &str = "noop";

/// The output of a file, or of one call of a function.
#[derive(Default)]
pub struct Builder {
    overrides_keys: bool,
    top: Data,
    top_places: Places,
    /// The last node and its ancestors. A node joins its parent once a node outside it is reached.
    open: Vec<Open>,
    next_annotations: Vec<Rc<Annotation>>,
    next_key: Option<Data>,
    text: Option<Vec<u8>>,
    /// Goes to the node whose key or value the text becomes.
    text_feed: Feed,
}

struct Open {
    parent: Shape,
    item: Item,
    /// Of the keys in its value.
    places: Places,
    family: Range<usize>,
    replacement: Option<Data>,
}

impl Builder {
    pub fn new(overrides_keys: bool) -> Self {
        Self {
            overrides_keys,
            ..Self::default()
        }
    }

    pub fn hook(&mut self, template: &Template, id: usize, args: Args) -> Result<()> {
        match template.hooks.get(id).ok_or("unexpected character")? {
            Hook::Annotate { name, span, .. } => self.next_annotations.push(Rc::new(Annotation {
                name: name.clone(),
                args,
                span: span.clone(),
            })),
            Hook::Open {
                parent,
                item,
                family,
            } => {
                self.close(|open| open.start >= family.start || open.end <= family.start)?;
                let key = self.next_key.take().unwrap_or_else(|| item.key.clone());
                let item = Item {
                    key,
                    value: item.value.clone(),
                    annotations: std::mem::take(&mut self.next_annotations),
                    span: item.span.clone(),
                    feed: std::mem::take(&mut self.text_feed),
                };
                let places = Places::default();
                self.open.push(Open {
                    parent: *parent,
                    item,
                    places,
                    family: family.clone(),
                    replacement: None,
                });
            }
            Hook::SetValue => match args.exactly()? {
                [value] if value.type_name() == REPLACED => {}
                [value] => self.set_value(Data::from_value(&value)?, reads::so_far())?,
            },
            Hook::Text(text) => self.print(text)?,
            Hook::Print => {
                let [value] = args.exactly()?;
                self.text_feed.add(&reads::so_far());
                self.print(
                    value
                        .as_str()
                        .map_err(|error| error.with_help("`str()` makes text of a value"))?,
                )?;
            }
            Hook::TextIsKey => self.next_key = Some(self.take_text()),
            Hook::TextIsValue => {
                let (text, feed) = (self.take_text(), std::mem::take(&mut self.text_feed));
                self.set_value(text, feed)?
            }
        }
        Ok(())
    }

    /// `template.replace`: the last node gives way to the content of `data`.
    pub fn replace(&mut self, data: Data) -> Result<Value> {
        let current = self.current()?;
        let is_list = matches!(&data, Data::Many(new) if new.is_plain && new.shape == Shape::List);
        if data.shape() != Some(current.parent) && !(current.parent == Shape::Documents && is_list)
        {
            return Err(data.expected(current.parent.noun()));
        }
        (current.replacement, current.item.feed) = (Some(data), reads::so_far());
        Ok(Record::of(REPLACED, []))
    }

    /// Null if there was neither a node nor text.
    pub fn finish(mut self) -> Result<Data> {
        self.close(|_| true)?;
        Ok(if self.top.is_null() && self.text.is_some() {
            self.take_text()
        } else {
            self.top
        })
    }

    fn set_value(&mut self, value: Data, feed: Feed) -> Result<()> {
        let Open { item, places, .. } = self.current()?;
        (item.value, *places) = (value, Places::default());
        item.feed.add(&feed);
        Ok(())
    }

    fn current(&mut self) -> Result<&mut Open> {
        Ok(self.open.last_mut().ok_or("there is no YAML node here")?)
    }

    fn print(&mut self, piece: &[u8]) -> Result<()> {
        let text = self.text.get_or_insert_default();
        check_bytes(text.len() + piece.len())?;
        text.extend_from_slice(piece);
        Ok(())
    }

    fn take_text(&mut self) -> Data {
        Data::Str(self.text.take().unwrap_or_default().into())
    }

    fn close(&mut self, is_done: impl Fn(&Range<usize>) -> bool) -> Result<()> {
        while let Some(Open {
            parent,
            item,
            replacement,
            ..
        }) = self.open.pop_if(|open| is_done(&open.family))
        {
            let top = (&mut self.top, &mut self.top_places);
            let (holder, places) = self
                .open
                .last_mut()
                .map_or(top, |open| (&mut open.item.value, &mut open.places));
            if holder.is_null() {
                *holder = Data::many(parent, Vec::new());
            }
            let siblings = holder.items_mut(parent).map_err(|_| {
                item.blame(
                    "this node does not fit beside those before it; is an `end` out of place?",
                )
            })?;
            let Some(replacement) = replacement else {
                add(siblings, places, parent, item, self.overrides_keys)?;
                continue;
            };
            let overrides =
                self.overrides_keys || matches!(&replacement, Data::Many(new) if new.is_plain);
            for new in replacement.items() {
                let Item { span, feed, .. } = if new.span.is_some() { new } else { &item };
                add(
                    siblings,
                    places,
                    parent,
                    Item {
                        span: span.clone(),
                        feed: feed.clone(),
                        ..new.clone()
                    },
                    overrides,
                )?;
            }
        }
        Ok(())
    }
}

fn add(
    siblings: &mut Vec<Item>,
    places: &mut Places,
    shape: Shape,
    item: Item,
    overrides_keys: bool,
) -> Result<()> {
    if shape == Shape::Map
        && let Some(earlier) = places.find(siblings, &item.key)
    {
        if !overrides_keys && item.annotation("yaml/map-key-override").is_none() {
            let error = item.blame(Diagnostic::new(format!(
                "the key `{}` is already in this map",
                item.key.label()
            )));
            return Err(siblings[earlier]
                .note(error, "first at")
                .with_help("`#@yaml/map-key-override` lets it replace the first"));
        }
        siblings.remove(earlier);
        *places = Places::default();
    }
    item.refuse_documents()?;
    siblings.push(item);
    Ok(check_items(siblings.len())?)
}
