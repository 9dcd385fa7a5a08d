//! When recording: follows the values that each result was made from.
//!
//! A string carries them in its origins, and a map in those of its keys. For anything else they are
//! kept beside the variable or the dot that holds it.

use base::Result;
use base::reads::{self, Feed};

use super::{Frame, Slot};
use crate::Value;
use crate::function::Arg;
use crate::syntax::ast::{Expr, ExprKind};

#[derive(Default)]
pub(super) struct Feeds {
    /// Of the last expression.
    pub latest: Feed,
    pub dot: Feed,
    variables: Vec<Feed>,
}

impl Feeds {
    pub fn assign(&mut self, slot: usize, feed: Feed) {
        self.variables
            .resize(self.variables.len().max(slot + 1), Feed::default());
        self.variables[slot] = feed;
    }
}

/// `dict` and `set` make an entry of two arguments. If the last of `items` is such a value, its key gets its `feed`.
#[cold]
pub(super) fn feed_key(function: &[u8], items: &mut [Arg], feed: &Feed) {
    let ends_entry = match function {
        b"dict" => items.len().is_multiple_of(2),
        b"set" => items.len() == 3,
        _ => false,
    };
    if ends_entry
        && let [.., key, _] = items
        && let Some(Value::Str(key)) = &mut key.value
    {
        *key = key.fed_by(feed);
    }
}

impl Frame<'_> {
    #[cold]
    pub(super) fn eval_recording(&mut self, expr: &Expr, dot: &Slot) -> Result<Slot> {
        let (value, mut feed) = reads::collect(|| self.eval_plain(expr, dot));
        match (&value, &expr.kind) {
            (Ok(Some(Value::Str(text))), _) if !text.origins().is_empty() => {
                feed = text.origins().feed()
            }
            (Ok(Some(Value::Map(map))), _) if !map.is_empty() => std::mem::take(&mut feed).hold(),
            (_, ExprKind::Dot) => feed = self.feeds.dot.clone(),
            (_, ExprKind::Variable(Some(slot))) => {
                feed = self.feeds.variables.get(*slot).cloned().unwrap_or_default()
            }
            _ => {}
        }
        feed.read();
        self.feeds.latest = feed;
        value
    }
}
