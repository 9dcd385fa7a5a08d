//! When recording: follows the host's values through variables, arguments and results.

use base::Result;
use base::reads::{self, Feed};

use super::{Flow, Frame, Function, Variables};
use crate::syntax::ast::{Argument, Statement};
use crate::{Args, Value};

impl Variables {
    pub(super) fn read_feed(&self, slot: usize) {
        self.feeds.borrow().get(slot).inspect(|feed| feed.read());
    }

    /// One of the host's objects keeps track of its own parts.
    pub(super) fn set_feed(&self, slot: usize, value: &Value) {
        let mut feeds = self.feeds.borrow_mut();
        let length = feeds.len().max(slot + 1);
        feeds.resize(length, Feed::default());
        feeds[slot] = if matches!(value, Value::Object(_)) {
            Feed::default()
        } else {
            reads::so_far()
        };
    }
}

impl Frame<'_> {
    /// Only what a `return` read reaches the caller.
    #[cold]
    pub(super) fn statement_recording(&self, statement: &Statement) -> Result<Flow> {
        let (flow, feed) = reads::collect(|| self.statement(statement));
        if matches!(flow, Ok(Flow::Return(Some(_)))) {
            feed.read();
        }
        flow
    }

    /// The arguments, with the feed of each parameter.
    #[cold]
    pub(super) fn arguments_recording(
        &self,
        function: &Function,
        arguments: &[Argument],
    ) -> Result<(Args, Vec<Feed>)> {
        let parameters = &function.definition.parameters;
        let (mut args, mut feeds) = (Args::default(), vec![Feed::default(); parameters.len()]);
        for argument in arguments {
            let (first_positional, first_named) = (args.positional.len(), args.named.len());
            let (added, feed) = reads::collect(|| self.add_argument(argument, &mut args));
            added?;
            let named = args.named[first_named..].iter();
            let named = named.filter_map(|(name, _)| {
                parameters
                    .iter()
                    .position(|(known, _)| known.as_bytes() == &**name)
            });
            for slot in (first_positional..args.positional.len().min(parameters.len())).chain(named)
            {
                feeds[slot] = feed.clone();
            }
        }
        Ok((args, feeds))
    }
}
