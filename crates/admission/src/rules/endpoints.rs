//! Endpoints and EndpointSlices.

use super::PROTOCOLS;
use crate::fault::Rule;
use crate::field::Field;
use crate::forms::{self, addresses};

pub(super) fn endpoints(object: Field) {
    for subset in object.get("subsets").children() {
        subset.at_least_one_of("addresses notReadyAddresses");
        for address in subset.get("addresses").children().chain(subset.get("notReadyAddresses").children()) {
            routable(address.get("ip").required());
            address.get("hostname").form(&forms::DNS_LABEL);
            address.get("nodeName").not_empty().form(&forms::SUBDOMAIN);
        }
        let ports = subset.get("ports");
        for port in ports.each(common_port).children() {
            port.get("port").required().port();
            if ports.len() > 1 {
                port.requires("name");
            }
        }
    }
}

pub(super) fn slice(object: Field) {
    let family = object.get("addressType").required().choice("IPv4 IPv6 FQDN");
    for endpoint in object.get("endpoints").max_items(1000).children() {
        endpoint.get("addresses").required().max_items(100).each(|address| of_family(address.required(), family));
        endpoint.get("hostname").not_empty().form(&forms::DNS_LABEL);
        endpoint.get("nodeName").not_empty().form(&forms::SUBDOMAIN);
        let zones = endpoint.at("hints.forZones").max_items(8).unique_by("name");
        zones.each(|zone| zone.get("name").form(&forms::LABEL_VALUE));
    }
    let ports = object.get("ports").each(common_port).each(|port| port.get("protocol").not_empty());
    ports.unique_in("name", |port| Some(port.get("name").text()));
}

fn common_port(port: Field) {
    port.get("name").form(&forms::DNS_LABEL);
    port.get("protocol").choice(PROTOCOLS);
    port.get("appProtocol").not_empty().form(&forms::QUALIFIED);
}

fn of_family(address: Field, family: Field) {
    if matches!(family.text(), "IPv4" | "IPv6") {
        routable(address);
        if addresses::parse_ip(address.text()).is_some_and(|ip| ip.is_ipv4() != (family.text() == "IPv4")) {
            address.conflict(&[], "is not of the family that `addressType` names");
        }
    }
}

pub(super) fn routable(address: Field) {
    if addresses::parse_ip(address.form(&forms::IP).text()).is_some_and(|ip| !addresses::is_routable(ip)) {
        address.fault(Rule::Format, "must not be a loopback, link-local or unspecified address");
    }
}
