//! The parts of a secret that may stand alone, and the ways in which a template may write each.

use base::{Secrecy, Source};
use data_encoding::{BASE64, HEXLOWER};
use yaml::{Preset, Scalar};

use crate::{ClearText, structure, urls};

/// Masking `true` or `80` everywhere would make messages useless, and give the secret away.
pub const SHORTEST_SECRET: usize = 6;
/// A longer value may have been folded over lines.
const SHORTEST_FOLDED: usize = 40;

/// A secret that is a values file stands for each of its values, and any value for each of its lines.
pub fn parts(secret: &[u8], clear: &ClearText) -> Vec<String> {
    let decoded = Source::decode("", secret.to_vec().into(), Secrecy::Secret);
    let text = String::from_utf8_lossy(decoded.as_ref().map_or(secret, |source| source.bytes()));
    let mut parts = Vec::new();
    for value in values(&text) {
        if clear.holds(value.trim().as_bytes()) {
            continue;
        }
        let lines = value.lines().filter(|line| !structure::is_pem_armour(line));
        parts.extend(lines.map(|line| line.trim().to_owned()));
        if value.len() > SHORTEST_FOLDED && !value.trim().contains('\n') {
            parts.extend(value.split(' ').map(str::to_owned));
        }
        let passwords = urls::passwords(value.as_bytes());
        for range in passwords
            .into_iter()
            .chain(structure::assigned_values(&value))
        {
            let part = &value[range];
            if let Ok(unescaped) = go::url::decode(part) {
                parts.push(String::from_utf8_lossy(&unescaped).into());
            }
            parts.push(part.into());
        }
        parts.push(value);
    }
    parts.sort();
    parts.dedup();
    parts.retain(|part| part.len() >= SHORTEST_SECRET && !clear.holds(part.as_bytes()));
    parts
}

fn values(text: &str) -> Vec<String> {
    let mut values = Vec::new();
    for leaf in structure::yaml_leaves(text) {
        values.extend(leaf.text().map(str::to_owned));
        // Helm reads a number as a float, and prints a long one with an exponent.
        if let Ok(Some(Scalar::Int(number))) = leaf.scalar(&Preset::KUBERNETES) {
            values.push(go::float::shortest(number as f64));
        }
    }
    if values.is_empty() {
        values.extend(
            structure::assigned_values(text)
                .into_iter()
                .map(|range| text[range].to_owned()),
        );
    }
    if values.is_empty() {
        values.push(text.into());
    }
    values
}

/// The spellings are in lower case, because templates often change the case.
pub fn spellings(secret: &[u8]) -> Vec<Vec<u8>> {
    let text = String::from_utf8_lossy(secret);
    let mut all = vec![
        secret.to_vec(),
        text.to_uppercase().into(),
        text.to_lowercase().into(),
        text.replace('\'', "''").into(),
        in_html(&text).into(),
        go::url::escape_query(secret).into(),
        go::url::escape_query(secret).replace('+', "%20").into(),
        go::url::escape_segment(secret).into(),
        go::url::escape_segment(secret).replace("%2F", "/").into(),
        HEXLOWER.encode(secret).into(),
        BASE64.encode(secret).into(),
    ];
    for once in quoted(secret) {
        all.extend(quoted(&once));
        all.push(once);
    }
    // Inside a longer text, the secret may start at any of three places in a group of base64.
    for shift in 0..3_usize {
        let encoded = BASE64.encode(&[&[0; 2][..shift], secret].concat());
        all.push(encoded[(shift * 8).div_ceil(6)..(shift + secret.len()) * 8 / 6].into());
    }
    for spelling in &mut all {
        spelling.make_ascii_lowercase();
    }
    all.sort();
    all.dedup();
    all
}

/// The text between the quotes of a Go string, and of a JSON string with and without escapes for HTML.
fn quoted(text: &[u8]) -> [Vec<u8>; 3] {
    let mut all = [Vec::new(), Vec::new(), Vec::new()];
    go::quote::write(&mut all[0], text, b'"', false);
    go::json::write_string(&mut all[1], text, true);
    go::json::write_string(&mut all[2], text, false);
    all.map(|string| string[1..string.len() - 1].to_vec())
}

fn in_html(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&#34;")
        .replace('\'', "&#39;")
}
