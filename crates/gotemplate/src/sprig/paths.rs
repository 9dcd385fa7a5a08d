//! File paths and URLs. The `os…` functions use slashes everywhere, as on the controller's Linux.

use base::{Result, bail};
use go::url::Url;

use crate::{Library, Map, Text, Value};

pub fn register(library: &mut Library) {
    library.add("base osBase", |path: Text| go::path::base(&path).to_vec());
    library.add("dir osDir", |path: Text| go::path::dir(&path));
    library.add("clean osClean", |path: Text| go::path::clean(&path));
    library.add("ext osExt", |path: Text| {
        go::path::extension(&path).to_vec()
    });
    library.add("isAbs osIsAbs", |path: Text| path.starts_with(b"/"));
    library.add("urlParse", parse_url);
    library.add("urlJoin", join_url);
}

fn parse_url(text: Text) -> Result<Map> {
    let url = Url::parse(&text.lossy()).map_err(|cause| format!("invalid URL: {cause}"))?;
    Ok(Map::from_iter([
        ("hostname", url.hostname().into()),
        ("scheme", url.scheme.into()),
        ("opaque", url.opaque.into()),
        ("userinfo", url.userinfo.into()),
        ("host", url.host.into()),
        ("path", url.path.into()),
        ("query", url.query.into()),
        ("fragment", url.fragment.into()),
    ]))
}

fn join_url(parts: Map) -> Result<String> {
    let part = |key: &str| match parts.get(&key.into()) {
        None => Ok(Text::default()),
        Some(Value::Str(text)) => Ok(text),
        Some(other) => bail!(
            "the URL's `{key}` must be a string, but it is {}",
            other.describe()
        ),
    };
    let url = Url {
        written_path: None,
        scheme: part("scheme")?.to_string(),
        opaque: part("opaque")?.to_string(),
        userinfo: go::url::normalize_userinfo(&part("userinfo")?.lossy())?,
        host: part("host")?.to_vec(),
        path: part("path")?.to_vec(),
        query: part("query")?.to_string(),
        fragment: part("fragment")?.to_vec(),
    };
    Ok(url.join())
}
