//! URLs as Go's `net/url` splits and joins them.
//!
//! The `url` crate follows the browsers' standard instead: it refuses relative references, lowers
//! the host's case and drops default ports, all of which would change a manifest.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

const COMPONENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');
const USER: &AsciiSet = &COMPONENT
    .remove(b'$')
    .remove(b'&')
    .remove(b'+')
    .remove(b',')
    .remove(b';')
    .remove(b'=');
const PATH: &AsciiSet = &USER.remove(b'/').remove(b':').remove(b'@');
const FRAGMENT: &AsciiSet = &PATH
    .remove(b'?')
    .remove(b'!')
    .remove(b'(')
    .remove(b')')
    .remove(b'*');
const HOST_MARKS: &[u8] = b"-_.~!$&'()*+,;=:[]<>\"";

/// The host, path and fragment are decoded. The user information and the query are not.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Url {
    pub scheme: String,
    pub opaque: String,
    pub userinfo: String,
    pub host: Vec<u8>,
    pub path: Vec<u8>,
    /// The path as it was written, if that is a valid encoding, which `join` then keeps.
    pub written_path: Option<String>,
    pub query: String,
    pub fragment: Vec<u8>,
}

/// `url.QueryEscape`.
pub fn escape_query(text: &[u8]) -> String {
    percent_encode(text, COMPONENT)
        .to_string()
        .replace("%20", "+")
}

/// `url.PathEscape`.
pub fn escape_segment(text: &[u8]) -> String {
    const SEGMENT: &AsciiSet = &PATH.add(b'/').add(b';').add(b',');
    percent_encode(text, SEGMENT).to_string()
}

/// `user:password` with exactly the characters escaped that need it.
pub fn normalize_userinfo(text: &str) -> Result<String, String> {
    if !text
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-._:~!$&'()*+,;=%@".contains(&byte))
    {
        return Err("the user or password has a character that must be escaped".into());
    }
    let parts = text
        .splitn(2, ':')
        .map(|part| Ok(percent_encode(&decode(part)?, USER).to_string()));
    Ok(parts.collect::<Result<Vec<_>, String>>()?.join(":"))
}

impl Url {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (text, fragment) = text.split_once('#').unwrap_or((text, ""));
        if text.bytes().any(|byte| byte.is_ascii_control()) {
            return Err("it holds a control character".into());
        }
        let (text, query) = text.split_once('?').unwrap_or((text, ""));
        let mut url = Self {
            query: query.to_owned(),
            fragment: decode(fragment)?,
            ..Self::default()
        };
        let mut rest = text;
        if let Some((scheme, after)) = text
            .split_once(':')
            .filter(|(scheme, _)| !scheme.contains('/'))
        {
            let is_scheme = scheme.starts_with(|c: char| c.is_ascii_alphabetic())
                && scheme
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
            if !is_scheme {
                return Err("what stands before the `:` is not a scheme".into());
            }
            (url.scheme, rest) = (scheme.to_ascii_lowercase(), after);
            if !rest.starts_with('/') {
                return Ok(Self {
                    opaque: rest.to_owned(),
                    ..url
                });
            }
        }
        if let Some(after) = rest
            .strip_prefix("//")
            .filter(|after| !url.scheme.is_empty() || !after.starts_with('/'))
        {
            let authority;
            (authority, rest) = after.split_at(after.find('/').unwrap_or(after.len()));
            let (userinfo, host) = authority.rsplit_once('@').unwrap_or(("", authority));
            (url.userinfo, url.host) = (
                normalize_userinfo(userinfo)?,
                parse_host(host, &url.scheme)?,
            );
        }
        let is_encoded = rest
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.~!$&'()*+,;=:@[]/%".contains(&byte));
        Ok(Self {
            path: decode(rest)?,
            written_path: is_encoded.then(|| rest.to_owned()),
            ..url
        })
    }

    /// The host without its port and its brackets.
    pub fn hostname(&self) -> &[u8] {
        let port = self
            .host
            .iter()
            .rposition(|byte| !byte.is_ascii_digit())
            .filter(|&at| self.host[at] == b':');
        let name = &self.host[..port.unwrap_or(self.host.len())];
        name.strip_prefix(b"[")
            .and_then(|name| name.strip_suffix(b"]"))
            .unwrap_or(name)
    }

    pub fn join(&self) -> String {
        let mut out = if self.scheme.is_empty() {
            String::new()
        } else {
            format!("{}:", self.scheme)
        };
        if self.opaque.is_empty() {
            let has_authority = !self.host.is_empty() || !self.userinfo.is_empty();
            if has_authority || !self.scheme.is_empty() && !self.path.is_empty() {
                out.push_str("//");
            }
            if !self.userinfo.is_empty() {
                out.push_str(&format!("{}@", self.userinfo));
            }
            for &byte in &self.host {
                if is_host_byte(byte) {
                    out.push(byte.into())
                } else {
                    out.push_str(&format!("%{byte:02X}"))
                }
            }
            let path = if self.path == b"*" {
                "*".to_owned()
            } else {
                percent_encode(&self.path, PATH).to_string()
            };
            let path = self.written_path.clone().unwrap_or(path);
            if !self.host.is_empty() && !path.is_empty() && !path.starts_with('/') {
                out.push('/');
            } else if out.is_empty()
                && path
                    .split('/')
                    .next()
                    .is_some_and(|first| first.contains(':'))
            {
                out.push_str("./");
            }
            out.push_str(&path);
        }
        out.push_str(&self.opaque);
        if !self.query.is_empty() {
            out.push_str(&format!("?{}", self.query));
        }
        if !self.fragment.is_empty() {
            out.push_str(&format!("#{}", percent_encode(&self.fragment, FRAGMENT)));
        }
        out
    }
}

fn is_host_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || HOST_MARKS.contains(&byte)
}

fn parse_host(host: &str, scheme: &str) -> Result<Vec<u8>, String> {
    let port = match host.strip_prefix('[') {
        Some(bracketed) => {
            let (address, port) = bracketed.rsplit_once(']').ok_or("the host lacks a `]`")?;
            let address = address
                .split_once("%25")
                .map_or(address, |(address, _zone)| address);
            address
                .parse::<std::net::Ipv6Addr>()
                .map_err(|_| "the host in brackets is not an IPv6 address")?;
            port
        }
        None if host.contains('[') => return Err("the host has a stray `[`".into()),
        // Database URLs list several hosts, each with a port; web addresses may not.
        None if matches!(scheme, "http" | "https") => host.find(':').map_or("", |at| &host[at..]),
        None => host.rfind(':').map_or("", |at| &host[at..]),
    };
    if !port.is_empty()
        && !port
            .strip_prefix(':')
            .is_some_and(|digits| digits.bytes().all(|b| b.is_ascii_digit()))
    {
        return Err(format!("`{port}` is not a port"));
    }
    let escapes_ascii = host
        .split('%')
        .skip(1)
        .any(|digits| digits < "8" && !digits.starts_with("25"));
    if escapes_ascii
        || host
            .bytes()
            .any(|byte| byte.is_ascii() && byte != b'%' && !is_host_byte(byte))
    {
        return Err("the host has a character that is not allowed".into());
    }
    decode(host)
}

/// `url.PathUnescape`.
pub fn decode(text: &str) -> Result<Vec<u8>, String> {
    let is_escape = |after: &str| {
        after
            .get(..2)
            .is_some_and(|digits| digits.bytes().all(|b| b.is_ascii_hexdigit()))
    };
    if !text.split('%').skip(1).all(is_escape) {
        return Err("a `%` is not followed by two hexadecimal digits".into());
    }
    Ok(percent_decode_str(text).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_split_and_joined_unchanged() {
        let text = "https://me:p%40ss@Example.com:443/a%20b?q=1+2#top";
        let url = Url::parse(text).unwrap();
        assert_eq!(
            (url.hostname(), url.path.as_slice()),
            (&b"Example.com"[..], &b"/a b"[..])
        );
        assert_eq!(url.join(), text);
    }

    #[test]
    fn a_host_without_a_scheme_is_not_a_host() {
        assert_eq!(Url::parse("redis:6379").unwrap().opaque, "6379");
        assert!(Url::parse("10.0.0.1:6379").is_err());
    }
}
