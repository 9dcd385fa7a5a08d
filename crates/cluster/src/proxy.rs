//! Chooses the proxy for a cluster as kubectl does.

use std::net::IpAddr;

use http::Uri;
use hyper_util::client::proxy::matcher::Matcher;

/// The kubeconfig's own proxy always counts. The environment's is never used for loopback.
pub fn choose(
    configured: Option<String>,
    server: &Uri,
    environment: impl Fn(&str) -> Option<String>,
) -> Result<Option<Uri>, String> {
    let variable = |name: &str| {
        let spellings = [name.to_owned(), name.to_lowercase()];
        spellings
            .iter()
            .filter_map(|name| environment(name))
            .find(|it| !it.is_empty())
    };
    let (name, usual_port) = match server.scheme_str() {
        Some("http") => ("HTTP_PROXY", 80),
        _ => ("HTTPS_PROXY", 443),
    };
    let exempt = variable("NO_PROXY").unwrap_or_default();
    let is_direct =
        is_loopback(server) || is_listed(&exempt, server, server.port_u16().unwrap_or(usual_port));
    let Some(proxy) = configured.or(variable(name).filter(|_| !is_direct)) else {
        return Ok(None);
    };
    let scheme = if proxy.contains("://") { "" } else { "http://" };
    // It may hold a password, so it is not quoted.
    format!("{scheme}{proxy}")
        .parse()
        .map(Some)
        .map_err(|_| format!("its `proxy-url`, or {name}, is not a URL"))
}

fn is_loopback(server: &Uri) -> bool {
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|it: IpAddr| it.is_loopback())
}

/// Go's list is curl's, and an entry may also have a port, or start with `*.`.
fn is_listed(list: &str, server: &Uri, port: u16) -> bool {
    let port = format!(":{port}");
    list.split(',').map(str::trim).any(|entry| {
        let host = entry
            .strip_suffix(&port)
            .unwrap_or(entry)
            .trim_matches(['[', ']']);
        let host = host.strip_prefix("*.").unwrap_or(host);
        let matcher = Matcher::builder().all("http://proxy").no(host).build();
        entry == "*" || !host.is_empty() && matcher.intercept(server).is_none()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_proxied(configured: Option<&str>, server: &str, exempt: &str) -> bool {
        let environment = |name: &str| match name {
            "https_proxy" => Some("proxy.example:3128".into()),
            "NO_PROXY" => Some(exempt.into()),
            _ => None,
        };
        choose(
            configured.map(Into::into),
            &server.parse().unwrap(),
            environment,
        )
        .unwrap()
        .is_some()
    }

    #[test]
    fn loopback_and_listed_hosts_are_reached_directly() {
        for server in [
            "https://127.0.0.1:6443",
            "https://localhost",
            "https://[::1]:6443",
            "http://k.example",
        ] {
            assert!(!is_proxied(None, server, ""), "{server}");
        }
        for list in [
            "a.example, k.example,",
            "*.example",
            ".example",
            "k.example:6443",
            "*",
        ] {
            assert!(!is_proxied(None, "https://k.example:6443", list), "{list}");
        }
        for list in ["", "a.example,", "k.example:443", "10.0.0.0/8"] {
            assert!(is_proxied(None, "https://k.example:6443", list), "{list}");
        }
        assert!(!is_proxied(None, "https://10.1.2.3", "10.0.0.0/8"));
        assert!(is_proxied(
            Some("socks5://proxy.example"),
            "https://localhost",
            "*"
        ));
    }
}
