//! For `explain`: lists the merged values, and tags each leaf so that reading it is noticed.

use base::Secrecy;
use base::reads::Feed;
use serde_json::Value;
use stage::Ledger;

use crate::data::{Data, Item, Shape};

/// A Secret is the user's, even if it holds a `#@data/values` document.
pub fn add_mentions(ledger: &mut Ledger, path: &[String], map: &Data, is_given: bool) {
    for item in map
        .items()
        .iter()
        .filter(|_| map.shape() == Some(Shape::Map))
    {
        let path = [path, &[item.key.label()]].concat();
        match &item.span {
            _ if !is_leaf(item) => add_mentions(ledger, &path, &item.value, is_given),
            Some(span) => ledger.add(
                path,
                to_json(&item.value),
                span.clone(),
                is_given || span.source.secrecy() == Secrecy::Secret,
            ),
            None => {}
        }
    }
}

pub fn tag_leaves(ledger: &mut Ledger, path: &[String], map: &mut Data) {
    for item in map.items_mut(Shape::Map).into_iter().flatten() {
        let path = [path, &[item.key.label()]].concat();
        if is_leaf(item) {
            item.feed =
                Feed::from_iter([ledger.add_leaf(&path, to_json(&item.value), item.span.clone())]);
            item.value.feed_leaves(&item.feed);
        } else {
            item.feed = Feed::from_iter([ledger.add_branch(&path)]);
            tag_leaves(ledger, &path, &mut item.value);
        }
    }
}

fn is_leaf(item: &Item) -> bool {
    item.value.shape() != Some(Shape::Map) || item.value.items().is_empty()
}

fn to_json(data: &Data) -> Value {
    match data {
        Data::Null => Value::Null,
        Data::Bool(truth) => (*truth).into(),
        Data::Int(number) => {
            serde_json::Number::from_i128(*number).map_or(Value::Null, Value::Number)
        }
        Data::Float(number) => (*number).into(),
        Data::Str(text) => String::from_utf8_lossy(text).into(),
        Data::Many(many) if many.shape == Shape::Map => many
            .items
            .iter()
            .map(|item| (item.key.label(), to_json(&item.value)))
            .collect(),
        Data::Many(many) => many.items.iter().map(|item| to_json(&item.value)).collect(),
    }
}
