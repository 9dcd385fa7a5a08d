//! IP addresses and their ranges, as the server reads them: it allows leading zeros.

use std::net::{IpAddr, Ipv4Addr};

use super::is_digits;

#[derive(Clone, Copy)]
pub(crate) struct Cidr {
    pub address: IpAddr,
    pub prefix: u32,
}

pub(crate) fn parse_ip(text: &str) -> Option<IpAddr> {
    if text.contains(':') {
        return text.parse().ok();
    }
    let parts = text.split('.').map(|part| part.parse().ok().filter(|_| is_digits(part)));
    let octets: [u8; 4] = parts.collect::<Option<Vec<_>>>()?.try_into().ok()?;
    Some(Ipv4Addr::from(octets).into())
}

pub(crate) fn parse_cidr(text: &str) -> Option<Cidr> {
    let (address, digits) = text.split_once('/')?;
    let address = parse_ip(address)?;
    let prefix = digits.parse().ok()?;
    let width = if address.is_ipv4() { 32 } else { 128 };
    (is_digits(digits) && prefix <= width).then_some(Cidr { address, prefix })
}

impl Cidr {
    /// Whether `inner` is a part of this range, and not all of it.
    pub fn holds(self, inner: Self) -> bool {
        let shared_bits = match (self.address.to_canonical(), inner.address.to_canonical()) {
            (IpAddr::V4(own), IpAddr::V4(other)) => (own.to_bits() ^ other.to_bits()).leading_zeros(),
            (IpAddr::V6(own), IpAddr::V6(other)) => (own.to_bits() ^ other.to_bits()).leading_zeros(),
            _ => return false,
        };
        self.prefix <= shared_bits && self.prefix < inner.prefix
    }
}

/// Whether another machine could be reached at this address.
pub(crate) fn is_routable(address: IpAddr) -> bool {
    let is_link_local = match address.to_canonical() {
        IpAddr::V4(address) => address.is_link_local() || matches!(address.octets(), [224, 0, 0, _]),
        IpAddr::V6(address) => address.is_unicast_link_local() || address.segments()[0] & 0xff0f == 0xff02,
    };
    !is_link_local && !address.is_unspecified() && !address.to_canonical().is_loopback()
}
