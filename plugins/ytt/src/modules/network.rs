//! `@ytt:ip` and `@ytt:url`.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use base::Result;
use go::url::{Url, decode, escape_query, escape_segment};
use starlark::Value;

use super::Module;
use crate::data::Data;

pub fn ip() -> Module {
    Module::new("ip")
        .with_unary("parse_addr", |text| {
            let text = text.as_text()?;
            Ok(address(
                text.parse()
                    .map_err(|_| format!("invalid IP address: {text}"))?,
            ))
        })
        .with_unary("parse_cidr", |text| {
            let text = text.as_text()?;
            let (host, network, bits) =
                cidr(&text).ok_or_else(|| format!("invalid CIDR address: {text}"))?;
            let network = Module::new("@ytt:ip.net")
                .with_getter("addr", address(network))
                .with_getter("string", format!("{network}/{bits}"));
            Ok(Value::tuple([address(host), network.into_object()]))
        })
}

fn cidr(text: &str) -> Option<(IpAddr, IpAddr, u32)> {
    let (host, bits) = text
        .split_once('/')
        .filter(|(_, bits)| !bits.starts_with('+'))?;
    let (host, bits): (IpAddr, u32) = (host.parse().ok()?, bits.parse().ok()?);
    let (host, bits) = if host.is_ipv6() && host.to_canonical().is_ipv4() && bits >= 96 {
        (host.to_canonical(), bits - 96)
    } else {
        (host, bits)
    };
    let network = match host {
        IpAddr::V4(host) => {
            Ipv4Addr::from(host.to_bits() & u32::MAX.unbounded_shl(32u32.checked_sub(bits)?)).into()
        }
        IpAddr::V6(host) => {
            Ipv6Addr::from(host.to_bits() & u128::MAX.unbounded_shl(128u32.checked_sub(bits)?))
                .into()
        }
    };
    Some((host, network, bits))
}

fn address(address: IpAddr) -> Value {
    let address = address.to_canonical();
    let object = Module::new("@ytt:ip.addr")
        .with_getter("is_ipv4", address.is_ipv4())
        .with_getter("is_ipv6", address.is_ipv6());
    object
        .with_getter("string", address.to_string())
        .into_object()
}

pub fn url() -> Module {
    Module::new("url")
        .with_unary("path_segment_encode", |text| {
            Ok(escape_segment(text.as_str()?))
        })
        .with_unary("path_segment_decode", |text| Ok(decode(&text.as_text()?)?))
        .with_unary("query_param_value_encode", |text| {
            Ok(escape_query(text.as_str()?))
        })
        .with_unary("query_param_value_decode", |text| {
            decode_query(&text.as_text()?)
        })
        .with_unary("query_params_encode", |parameters| {
            let parameters = Data::from_value(parameters)?.to_plain();
            let mut pairs = Vec::new();
            for (name, values) in parameters
                .entries()
                .ok_or_else(|| parameters.expected("a dict"))?
            {
                let Value::List(values) = &values else {
                    return Err(values.expected("a list of strings"));
                };
                for value in values.read().iter() {
                    pairs.push((name.as_str()?.clone(), escape_query(value.as_str()?)));
                }
            }
            pairs.sort_by(|(a, _), (b, _)| a.cmp(b));
            Ok(pairs
                .iter()
                .map(|(name, value)| format!("{}={value}", escape_query(name)))
                .collect::<Vec<_>>()
                .join("&"))
        })
        .with_unary("query_params_decode", |text| {
            let mut parameters = BTreeMap::<_, Vec<_>>::new();
            for pair in text
                .as_text()?
                .split(['&', ';'])
                .filter(|pair| !pair.is_empty())
            {
                let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
                parameters
                    .entry(decode_query(name)?)
                    .or_default()
                    .push(decode_query(value)?);
            }
            Value::dict(
                parameters
                    .into_iter()
                    .map(|(name, values)| (name.into(), Value::list(values))),
            )
        })
        .with_unary("parse", |text| parsed(&Url::parse(&text.as_text()?)?))
}

fn decode_query(text: &str) -> Result<Vec<u8>> {
    Ok(decode(&text.replace('+', " "))?)
}

fn parsed(url: &Url) -> Result<Value> {
    let mut parts = url
        .userinfo
        .splitn(2, ':')
        .map(|part| decode(part).map(Value::from));
    let (name, password) = (
        parts.next().transpose()?.unwrap_or_default(),
        parts.next().transpose()?.unwrap_or_default(),
    );
    let user = Module::new("@ytt:url.user")
        .with_value("name", name)
        .with_value("password", password)
        .with_getter("string", url.userinfo.as_str());
    let anonymous = Url {
        userinfo: String::new(),
        ..url.clone()
    };
    let object = Module::new("@ytt:url.value")
        .with_value(
            "user",
            if url.userinfo.is_empty() {
                Value::None
            } else {
                user.into_object()
            },
        )
        .with_positional("without_user", move |_, args| {
            args.exactly::<0>().and_then(|_| parsed(&anonymous))
        });
    Ok(object
        .with_getter("string", url.join())
        .with_getter("hostname", url.hostname())
        .into_object())
}
