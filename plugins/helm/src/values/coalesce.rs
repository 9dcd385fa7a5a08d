//! Fills the user's values up with each chart's defaults, and hands `global` down to the subcharts.
//!
//! Which maps end up shared matters, since templates can change them: a subchart's `.Values` is its
//! parent's entry, and a global's maps are shared from the second level down.

use base::{Diagnostic, Result};
use gotemplate::{Map, Text, Value, Walk};

use crate::instance::Instance;

/// What a null means.
#[derive(Clone, Copy, PartialEq)]
pub enum NullRule {
    /// It is a value like any other, to be settled in a later round.
    Keep,
    /// The user's null deletes a default, even one that is null, but stays where there was none.
    DeleteDefaults,
    /// The nulls among the defaults vanish, so the user's null stays in their place.
    DeleteDefaultsAndOwnNulls,
}

/// Changes neither `given` nor the defaults.
pub fn coalesce(instance: &Instance, given: &Map, rule: NullRule) -> Result<Map> {
    let values = given.deep_copy()?;
    fill_chart(instance, &values, rule).map(|()| values)
}

fn fill_chart(instance: &Instance, values: &Map, rule: NullRule) -> Result<()> {
    let drops_nulls = rule == NullRule::DeleteDefaultsAndOwnNulls;
    for (key, default) in instance.defaults.deep_copy()?.entries() {
        let present = values.get(&key);
        // The subchart's own round settles the nulls in its part.
        let is_subchart = present.is_some()
            && instance
                .children
                .iter()
                .any(|child| child.name.as_bytes() == &*key);
        if let (Value::Map(table), true) = (&default, drops_nulls && !is_subchart) {
            drop_nulls(table);
        }
        match (present, default) {
            (Some(Value::Nil), _) if rule != NullRule::Keep => values.remove(&key),
            (Some(Value::Map(present)), Value::Map(default)) => {
                fill_table(
                    &present,
                    &default,
                    if is_subchart { NullRule::Keep } else { rule },
                )?;
            }
            (None, Value::Nil) if drops_nulls => {}
            (None, default) => values.insert(key, default),
            (Some(_), _) => {}
        }
    }
    for child in &instance.children {
        let key = Text::from(child.name.as_str());
        let part = match values.get(&key) {
            None => Map::default(),
            Some(Value::Map(part)) => part,
            Some(other) => {
                let found = if other.is_nil() {
                    "null".into()
                } else {
                    other.describe()
                };
                let message = format!(
                    "the values under `{key}` go to that subchart and must be a map, not {found}"
                );
                return Err(Diagnostic::new(message).with_help(
                    "to turn a subchart off, set the value that its `condition` names",
                ));
            }
        };
        values.insert(key, part.clone());
        hand_down_globals(values, &part)?;
        fill_chart(child, &part, rule)?;
    }
    Ok(())
}

/// Adds to `table` what only `defaults` has, at any depth.
pub fn fill_table(table: &Map, defaults: &Map, rule: NullRule) -> Result<()> {
    fill_within(table, defaults, rule, &mut Walk::default())
}

/// Imports share their maps, and so can put one inside itself.
fn fill_within(table: &Map, defaults: &Map, rule: NullRule, walk: &mut Walk) -> Result<()> {
    walk.inside(defaults.len(), |walk| {
        for (key, default) in defaults.entries() {
            match (table.get(&key), default) {
                (None, default) => table.insert(key, default),
                (Some(Value::Map(inner)), Value::Map(default)) => {
                    fill_within(&inner, &default, rule, walk)?
                }
                (Some(Value::Nil), Value::Nil) if rule == NullRule::DeleteDefaultsAndOwnNulls => {}
                (Some(Value::Nil), _) if rule != NullRule::Keep => table.remove(&key),
                _ => {}
            }
        }
        Ok(())
    })
}

fn drop_nulls(table: &Map) {
    for (key, value) in table.entries() {
        match value {
            Value::Nil => table.remove(&key),
            Value::Map(inner) => drop_nulls(&inner),
            _ => {}
        }
    }
}

/// The parent's globals win, except that a map and a value that is none never replace each other.
fn hand_down_globals(parent: &Map, child: &Map) -> Result<()> {
    let key = Text::from("global");
    let globals = |values: &Map| {
        values
            .get(&key)
            .map_or(Some(Map::default()), Value::into_map)
    };
    let (Some(inherited), Some(own)) = (globals(parent), globals(child)) else {
        return Ok(());
    };
    for (name, value) in inherited.entries() {
        match (value, own.get(&name).map(Value::into_map)) {
            (Value::Map(_), Some(None)) => {}
            (Value::Map(table), own_table) => {
                let table = table.shallow_copy();
                own_table.flatten().map_or(Ok(()), |own_table| {
                    fill_table(&table, &own_table, NullRule::Keep)
                })?;
                own.insert(name, table);
            }
            (_, Some(Some(_))) => {}
            (value, _) => own.insert(name, value),
        }
    }
    child.insert(key, own);
    Ok(())
}
