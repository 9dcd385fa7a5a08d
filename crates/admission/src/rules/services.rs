//! Services, and the ranges of their addresses.

use super::{PROTOCOLS, endpoints, metadata};
use crate::fault::Rule;
use crate::field::Field;
use crate::forms::{self, addresses, names};

pub(super) fn service(object: Field) {
    let spec = object.get("spec");
    let kind = spec.get("type").choice("ClusterIP NodePort LoadBalancer ExternalName");
    let only_for = |key, kinds| spec.get(key).only_with(kind, "ClusterIP", kinds);
    let address = spec.get("clusterIP");
    metadata::labels(spec.get("selector"));

    if kind.text() == "ExternalName" {
        external_name(spec);
    } else {
        cluster_addresses(spec);
        if address.text() == "None" {
            only_for("clusterIP", "ClusterIP");
        } else if address.is_certain() && kind.is_certain() {
            spec.requires("ports");
        }
    }
    ports(spec.get("ports"), kind);
    let external = spec.get("externalIPs").each(|address| endpoints::routable(address.required()));

    let policy = spec.get("externalTrafficPolicy").choice("Cluster Local");
    if !external.is_filled() || kind.text() == "ExternalName" {
        only_for("externalTrafficPolicy", "NodePort LoadBalancer");
    }
    spec.get("healthCheckNodePort").unless_zero(|port| {
        only_for("healthCheckNodePort", "LoadBalancer");
        port.port().only_with(policy, "Cluster", "Local")
    });
    spec.get("internalTrafficPolicy").not_empty().choice("Cluster Local");
    traffic_distribution(spec.get("trafficDistribution"));
    only_for("allocateLoadBalancerNodePorts", "LoadBalancer");
    only_for("loadBalancerClass", "LoadBalancer").not_empty().form(&forms::QUALIFIED);
    for range in only_for("loadBalancerSourceRanges", "LoadBalancer").children() {
        if addresses::parse_cidr(range.text().trim()).is_none() {
            range.required().form(&forms::CIDR);
        }
    }
    if spec.get("sessionAffinity").choice("None ClientIP").text() == "ClientIP" {
        spec.at("sessionAffinityConfig.clientIP.timeoutSeconds").within(1..=86400);
    }
}

fn external_name(spec: Field) {
    let name = spec.get("externalName").required();
    if !names::is_subdomain(name.text().strip_suffix('.').unwrap_or(name.text())) {
        name.form(&forms::SUBDOMAIN);
    }
    for key in ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"] {
        spec.get(key).forbidden("with `type: ExternalName`");
    }
}

/// Whether an address lies in the cluster's range, and which families it has, is not known here.
fn cluster_addresses(spec: Field) {
    let address = spec.get("clusterIP");
    let all = spec.get("clusterIPs").max_items(2);
    for each in all.children().map(Field::required).chain([address]) {
        if each.text() != "None" {
            each.form(&forms::IP);
        }
    }
    if let Some(first) = all.children().next()
        && first.text() != address.required().text()
    {
        first.conflict(&[address], "must be the same as `clusterIP`");
    }
    let families = spec.get("ipFamilies").each_choice("IPv4 IPv6").unique();
    let policy = spec.get("ipFamilyPolicy").not_empty().choice("SingleStack PreferDualStack RequireDualStack");
    if policy.text() == "SingleStack" {
        families.max_items(1);
    }
}

fn ports(ports: Field, kind: Field) {
    for port in ports.unique_by("name").children() {
        if ports.len() > 1 {
            port.requires("name");
        }
        port.get("name").form(&forms::DNS_LABEL);
        port.get("port").required().port();
        port.get("protocol").choice(PROTOCOLS);
        port.get("targetPort").unless_zero(Field::port_or_name);
        port.get("appProtocol").not_empty().form(&forms::QUALIFIED);
        port.get("nodePort").unless_zero(|number| node_port(number, kind));
    }
    for key in ["port", "nodePort"] {
        ports.unique_in(&format!("`{key}` and `protocol`"), |port| {
            let number = port.get(key).int().filter(|number| *number != 0)?;
            Some((number, port.get("protocol").text_or("TCP")))
        });
    }
}

/// The range is a setting of the cluster, and a dry run does not try it.
fn node_port<'a>(port: Field<'a>, kind: Field<'a>) -> Field<'a> {
    if port.int().is_some_and(|number| !(1..=65535).contains(&number)) {
        port.report(Rule::Range, "must be from 1 to 65535").error_if(false).send();
    }
    port.only_with(kind, "ClusterIP", "NodePort LoadBalancer ExternalName")
}

fn traffic_distribution(field: Field) {
    match field.release() {
        ..31 => field,
        31..34 if !field.text().starts_with("PreferSame") => field.not_empty().choice("PreferClose"),
        _ => field.not_empty().choice("PreferClose PreferSameZone PreferSameNode"),
    };
}

pub(super) fn service_cidr(object: Field) {
    let ranges = object.at("spec.cidrs").required().max_items(2).each_form(&forms::CIDR);
    let mut families = ranges.children().filter_map(|range| addresses::parse_cidr(range.text()));
    if let (Some(first), Some(second)) = (families.next(), families.next())
        && first.address.is_ipv4() == second.address.is_ipv4()
    {
        ranges.fault(Rule::Duplicate, "can have only one range of each family");
    }
}
