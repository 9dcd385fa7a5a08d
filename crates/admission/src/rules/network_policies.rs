//! NetworkPolicies.

use super::{PROTOCOLS, selectors};
use crate::field::Field;
use crate::forms::{self, addresses::parse_cidr};

pub(super) fn policy(object: Field) {
    let spec = object.get("spec");
    selectors::labels(spec.get("podSelector"));
    spec.get("policyTypes").max_items(2).each_choice("Ingress Egress");
    for (direction, peers) in [("ingress", "from"), ("egress", "to")] {
        for rule in spec.get(direction).children() {
            rule.get("ports").each(port);
            rule.get(peers).each(peer);
        }
    }
}

fn port(entry: Field) {
    entry.get("protocol").not_empty().choice(PROTOCOLS);
    let first = entry.get("port").not_empty().port_or_name();
    let last = entry.get("endPort").port();
    if last.is_set() && first.int().is_none() {
        last.conflict(&[first], "needs `port` to be a number");
    } else if last.is_set() && last.int() < first.int() {
        last.conflict(&[], "is less than `port`");
    }
}

fn peer(peer: Field) {
    peer.at_least_one_of("podSelector namespaceSelector ipBlock");
    peer.at_most_one_of("podSelector ipBlock").at_most_one_of("namespaceSelector ipBlock");
    selectors::labels(peer.get("podSelector"));
    selectors::labels(peer.get("namespaceSelector"));
    peer.get("ipBlock").if_set(|block| {
        let range = parse_cidr(block.get("cidr").required().form(&forms::CIDR).text());
        for exception in block.get("except").each_form(&forms::CIDR).children() {
            if range.zip(parse_cidr(exception.text())).is_some_and(|(range, inner)| !range.holds(inner)) {
                exception.conflict(&[], "must be a smaller range within `cidr`");
            }
        }
    });
}
