//! Which objects are rendered although nobody wants their output, because they may print what is needed.

use k8s::{Identity, Object};
use yaml::{Kind, Node};

use super::members::Rank;
use super::{Member, Scheduler, State, Wake};

impl Scheduler {
    pub(super) fn in_reach(&self, is_meant: impl Fn(&Member) -> bool) -> Vec<usize> {
        let fits =
            |member: &Member| (member.is_wanted || member.rank() <= self.reach) && is_meant(member);
        (0..self.members.len())
            .filter(|&number| fits(&self.members[number]))
            .collect()
    }

    pub(super) fn lowest_waiting_rank(&self) -> Option<Rank> {
        let waiting = self
            .in_reach(|member| member.state == State::Waiting)
            .into_iter();
        waiting.map(|number| self.members[number].rank()).min()
    }

    /// Called when nothing in reach can go on. Gives whether there is now more to do.
    ///
    /// A waiting producer goes on without its object before anything more is fetched, and a waiting chart before
    /// other charts are rendered.
    pub(super) fn widen_reach(&mut self) -> bool {
        if self.wake_for_misses() {
            return true;
        }
        let wider = match self.lowest_waiting_rank() {
            Some(Rank::LocalProducer) if self.reach >= Rank::LocalProducer => return false,
            _ if self.reach < Rank::Producer => Rank::Producer,
            None if self.reach < Rank::Chart => Rank::Chart,
            _ => return false,
        };
        if !self.lacks_something() {
            return false;
        }
        self.reach = wider;
        true
    }

    /// Whether an object out of reach may print what is wanted, or what that needs.
    pub(super) fn lacks_something(&self) -> bool {
        let mut wanted = self.members().filter(|member| member.is_wanted).peekable();
        wanted.peek().is_none()
            || wanted.any(|member| {
                member.state == State::Waiting
                    || member.has_waited && member.has_failed()
                    || self.side.session.config.recursive && member.lacks_api()
            })
    }

    /// A diff skips what its change does not reach, but not if that may print an object which another render misses.
    fn wake_for_misses(&mut self) -> bool {
        if !self.skips_remote {
            return false;
        }
        let mut misses: Vec<Identity> = Vec::new();
        let mut wakes_all = !self.members().any(|member| member.is_wanted);
        for member in self.members().filter(|member| member.has_waited) {
            let missed = member
                .latest
                .iter()
                .flat_map(|render| &render.record.misses);
            misses.extend(missed.cloned());
            wakes_all |= member.has_failed()
                && member
                    .latest
                    .as_ref()
                    .is_some_and(|render| !render.record.misses.is_empty());
        }
        misses.sort();
        misses.dedup();
        let mut has_woken = false;
        for member in &mut self.members {
            let may_print =
                |id: &Identity| member.is_producer() || hints_at(&member.known.object, id);
            if member.state == State::Remote
                && member.wake == Wake::No
                && (wakes_all || misses.iter().any(may_print))
            {
                member.wake = Wake::Maybe;
                has_woken = true;
            }
        }
        has_woken
    }
}

/// Whether the object of a chart gives a reason to think that the chart prints `id`.
///
/// Labels and references to other objects give none. Most releases name their controller's namespace in both, so one
/// optional object that is absent from there would have every chart fetched.
fn hints_at(object: &Object, id: &Identity) -> bool {
    let is_hint = |text: &str| text == id.namespace || text == id.name;
    let in_values = |values| mentions(values, &is_hint);
    let in_spec = |spec| mentions_outside_references(spec, &is_hint);
    object.id.namespace == id.namespace
        || object.id.name == id.name
        || object.spec("values").is_some_and(in_values)
        || object.node.get("spec").is_some_and(in_spec)
}

fn mentions_outside_references(node: &Node, test: &dyn Fn(&str) -> bool) -> bool {
    let is_within = |inner| mentions_outside_references(inner, test);
    match &node.resolved().kind {
        Kind::Map(_) if node.get("kind").is_some() && node.get("name").is_some() => false,
        Kind::Map(entries) => entries.iter().any(|(_, value)| is_within(value)),
        Kind::List(items) => items.iter().any(is_within),
        _ => mentions(node, test),
    }
}

/// Whether any scalar value of the node passes the test.
pub fn mentions(node: &Node, test: &dyn Fn(&str) -> bool) -> bool {
    match &node.resolved().kind {
        Kind::Scalar(text) => test(text),
        Kind::List(items) => items.iter().any(|item| mentions(item, test)),
        Kind::Map(entries) => entries.iter().any(|(_, value)| mentions(value, test)),
        Kind::Alias(_) => false,
    }
}
