//! `net`. An address is a string, or a list of its bytes.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use go::url::{self, Url};
use num_bigint::BigInt;

use super::call::{Builtin, Call, IntoNode, Outcome, function, validator};
use crate::eval::{Res, Value};
use crate::value::{Atom, Kinds};

pub static NET: &[Builtin] = &[
    validator("IP", 1, Kinds::ALL, |c| test(c, |_| true)),
    validator("IPv4", 1, Kinds::ALL, |c| test(c, |ip| ip.is_ipv4())),
    validator("IPv6", 1, Kinds::ALL, |c| test(c, |ip| ip.is_ipv6())),
    validator("LoopbackIP", 1, Kinds::ALL, |c| {
        test(c, |ip| ip.to_canonical().is_loopback())
    }),
    validator("MulticastIP", 1, Kinds::ALL, |c| {
        test(c, |ip| ip.to_canonical().is_multicast())
    }),
    validator("InterfaceLocalMulticastIP", 1, Kinds::ALL, |c| {
        test(c, |ip| multicast_scope(ip) == Some(1))
    }),
    validator("LinkLocalMulticastIP", 1, Kinds::ALL, |c| {
        test(c, |ip| multicast_scope(ip) == Some(2))
    }),
    validator("LinkLocalUnicastIP", 1, Kinds::ALL, |c| {
        test(c, is_link_local)
    }),
    validator("GlobalUnicastIP", 1, Kinds::ALL, |c| {
        test(c, |ip| {
            let ip = ip.to_canonical();
            !(ip.is_unspecified()
                || ip == Ipv4Addr::BROADCAST
                || ip.is_loopback()
                || ip.is_multicast()
                || is_link_local(ip))
        })
    }),
    validator("UnspecifiedIP", 1, Kinds::ALL, |c| {
        c.ev.concrete(c.arguments[0])
            .and(c.give(address(c, 0).is_ok_and(|ip| ip.is_unspecified())))
    }),
    validator("IPCIDR", 1, Kinds::ALL, |c| network(c, 0).and(c.give(true))),
    validator("InCIDR", 2, Kinds::ALL, |c| {
        let (ip, (base, length)) = (address(c, 0)?, network(c, 1)?);
        c.give(
            ip.is_ipv4() == base.is_ipv4()
                && (bits(ip) ^ bits(base)) & !host_mask(base, length) == 0,
        )
    }),
    function("IPString", 1, |c| c.give(address(c, 0)?.to_string())),
    function("CompareIP", 2, |c| {
        c.give(address(c, 0)?.cmp(&address(c, 1)?) as i64)
    }),
    function("ParseIP", 1, |c| octets(c, address(c, 0)?)),
    function("ToIP4", 1, |c| {
        octets(
            c,
            c.need(
                Some(address(c, 0)?).filter(IpAddr::is_ipv4),
                "this is not an IPv4 address",
            )?,
        )
    }),
    function("ToIP16", 1, |c| match address(c, 0)? {
        IpAddr::V4(ip) => octets(c, ip.to_ipv6_mapped().into()),
        ip => octets(c, ip),
    }),
    function("AddIP", 2, |c| match network(c, 0) {
        Ok((ip, length)) => c.give(format!("{}/{length}", add(c, ip, c.integer(1)?)?)),
        Err(_) => c.give(add(c, address(c, 0)?, c.integer(1)?)?.to_string()),
    }),
    function("AddIPCIDR", 2, |c| {
        let (base, length) = network(c, 0)?;
        c.give(format!(
            "{}/{length}",
            add(
                c,
                base,
                c.integer(1)? << host_mask(base, length).count_ones()
            )?
        ))
    }),
    function("ParseCIDR", 1, parse_network),
    function("JoinHostPort", 2, |c| {
        let host = c
            .text(0)
            .map(str::to_owned)
            .or_else(|_| address(c, 0).map(|ip| ip.to_string()))?;
        let port = c.atom(c.arguments[1], "a port", |atom| {
            atom.kind().meets(Kinds::TEXT | Kinds::INT).then_some(atom)
        })?;
        c.give(if host.contains(':') {
            format!("[{host}]:{port}")
        } else {
            format!("{host}:{port}")
        })
    }),
    function("SplitHostPort", 1, |c| {
        let (host, port) = c.need(c.text(0)?.rsplit_once(':'), "the port is missing")?;
        let bracketed = host
            .strip_prefix('[')
            .and_then(|host| host.strip_suffix(']'));
        let host = bracketed
            .or(Some(host).filter(|host| !host.contains(':')))
            .filter(|host| !host.contains(['[', ']']));
        c.give(vec![c.need(host, "this is not a host and a port")?, port])
    }),
    validator("FQDN", 1, Kinds::STRING, |c| {
        let name = c.text(0)?.strip_suffix('.').unwrap_or(c.text(0)?);
        let is_label = |label: &str| {
            (1..64).contains(&label.len())
                && !label.starts_with('-')
                && !label.ends_with('-')
                && (label.get(2..4) != Some("--") || label.starts_with("xn"))
        };
        c.give(name.is_ascii() && name.len() < 254 && name.split('.').all(is_label))
    }),
    validator("URL", 1, Kinds::STRING, |c| parse_url(c).and(c.give(true))),
    validator("AbsURL", 1, Kinds::STRING, |c| {
        c.give(c.need(
            (!parse_url(c)?.scheme.is_empty()).then_some(true),
            "the URL is not absolute",
        )?)
    }),
    function("PathEscape", 1, |c| {
        c.give(url::escape_segment(c.bytes(0)?))
    }),
    function("QueryEscape", 1, |c| c.give(url::escape_query(c.bytes(0)?))),
    function("PathUnescape", 1, |c| unescape(c, c.text(0)?)),
    function("QueryUnescape", 1, |c| {
        unescape(c, &c.text(0)?.replace('+', " "))
    }),
];

fn address<'a>(c: &Call<'a, '_>, index: usize) -> Res<'a, IpAddr> {
    let found = match c.ev.concrete(c.arguments[index])? {
        Value::Atom(atom) => atom
            .bytes()
            .and_then(|text| str::from_utf8(text).ok()?.parse().ok()),
        list => {
            let byte = |item| {
                c.atom(Value::Vertex(item), "bytes", |atom| {
                    if let Atom::Int(byte) = atom {
                        byte.try_into().ok()
                    } else {
                        None
                    }
                })
            };
            let bytes = c
                .items_of(list)?
                .into_iter()
                .map(byte)
                .collect::<Res<Vec<u8>>>()?;
            <[u8; 4]>::try_from(&bytes[..])
                .map(IpAddr::from)
                .or(<[u8; 16]>::try_from(&bytes[..]).map(IpAddr::from))
                .ok()
        }
    };
    c.need(found, "this is not an IP address")
}

fn test<'a>(c: &Call<'a, '_>, passes: fn(IpAddr) -> bool) -> Outcome<'a> {
    c.ev.concrete(c.arguments[0])?;
    let zoned = c
        .text(0)
        .ok()
        .and_then(|text| text.split_once('%'))
        .filter(|(_, zone)| !zone.is_empty());
    let zoned = zoned.and_then(|(ip, _)| ip.parse().ok()).map(IpAddr::V6);
    c.give(zoned.or(address(c, 0).ok()).is_some_and(passes))
}

/// As IPv6 numbers it: 1 is an interface, and 2 a link.
fn multicast_scope(ip: IpAddr) -> Option<u8> {
    match ip.to_canonical() {
        IpAddr::V4(ip) => ip.octets().starts_with(&[224, 0, 0]).then_some(2),
        IpAddr::V6(ip) => ip.is_multicast().then(|| ip.octets()[1] & 0xf),
    }
}

fn is_link_local(ip: IpAddr) -> bool {
    match ip.to_canonical() {
        IpAddr::V4(ip) => ip.is_link_local(),
        IpAddr::V6(ip) => ip.is_unicast_link_local(),
    }
}

fn network<'a>(c: &Call<'a, '_>, index: usize) -> Res<'a, (IpAddr, u32)> {
    let parse = |(ip, digits): (&str, &str)| {
        let (ip, length): (IpAddr, u32) = (ip.parse().ok()?, digits.parse().ok()?);
        (length <= width(ip) && length.to_string() == digits).then_some((ip, length))
    };
    c.need(
        String::from_utf8_lossy(c.bytes(index)?)
            .split_once('/')
            .and_then(parse),
        "this is not a network such as `10.0.0.0/8`",
    )
}

fn width(ip: IpAddr) -> u32 {
    if ip.is_ipv4() { 32 } else { 128 }
}

fn host_mask(ip: IpAddr, length: u32) -> u128 {
    u128::MAX.checked_shr(128 - width(ip) + length).unwrap_or(0)
}

fn bits(ip: IpAddr) -> u128 {
    match ip {
        IpAddr::V4(ip) => ip.to_bits().into(),
        IpAddr::V6(ip) => ip.to_bits(),
    }
}

fn like(model: IpAddr, bits: u128) -> IpAddr {
    if model.is_ipv4() {
        Ipv4Addr::from_bits(bits as u32).into()
    } else {
        Ipv6Addr::from_bits(bits).into()
    }
}

fn add<'a>(c: &Call<'a, '_>, ip: IpAddr, offset: BigInt) -> Res<'a, IpAddr> {
    let sum = u128::try_from(offset + bits(ip))
        .ok()
        .filter(|sum| *sum <= host_mask(ip, 0));
    Ok(like(ip, c.need(sum, "the address is out of range")?))
}

fn octets<'a>(c: &Call<'a, '_>, ip: IpAddr) -> Outcome<'a> {
    c.give(
        bits(ip).to_be_bytes()[16 - width(ip) as usize / 8..]
            .iter()
            .map(|&byte| usize::from(byte))
            .collect::<Vec<_>>(),
    )
}

fn parse_network<'a>(c: &Call<'a, '_>) -> Outcome<'a> {
    let (ip, length) = network(c, 0)?;
    let (hosts, spell) = (host_mask(ip, length), |bits| {
        like(ip, bits).to_string().into_node(c)
    });
    let fields = [
        ("prefix_mask", spell(!hosts)),
        ("prefix_len", i64::from(length).into_node(c)),
        ("prefix_addr", spell(bits(ip) & !hosts)),
        ("broadcast_addr", spell(bits(ip) | hosts)),
    ];
    Ok(c.record(fields.into_iter().take(if ip.is_ipv4() { 4 } else { 3 })))
}

fn parse_url<'a>(c: &Call<'a, '_>) -> Res<'a, Url> {
    c.need(Url::parse(c.text(0)?).ok(), "this is not a URL")
}

fn unescape<'a>(c: &Call<'a, '_>, text: &str) -> Outcome<'a> {
    c.give(
        String::from_utf8_lossy(&c.need(
            url::decode(text).ok(),
            "a `%` is not followed by two digits",
        )?)
        .into_owned(),
    )
}
