//! Gives a scalar its type.

use std::borrow::Cow;

use base::{Diagnostic, Result};
use go::time::Zone;

use crate::{Node, Preset, Style};

#[derive(Clone, Debug, PartialEq)]
pub enum Scalar<'a> {
    Null,
    Bool(bool),
    /// Wide enough for Go's `int64` and `uint64`.
    Int(i128),
    Float(f64),
    /// Timestamps too: Kubernetes keeps their text.
    Str(Cow<'a, str>),
}

impl Node {
    /// `None` for a list or a map. An error if the text does not fit its tag.
    #[inline]
    pub fn scalar(&self, preset: &Preset) -> Result<Option<Scalar<'_>>> {
        let node = self.resolved();
        let Some(text) = node.text() else {
            return Ok(None);
        };
        Ok(Some(match node.tag.as_deref().filter(|tag| *tag != "?") {
            None if node.style == Style::Plain => preset.read_plain(text),
            None => Scalar::Str(text.into()),
            Some(tag) => node.tagged(text, tag, preset)?,
        }))
    }

    fn tagged<'a>(&self, text: &'a str, tag: &str, preset: &Preset) -> Result<Scalar<'a>> {
        let typed = match (tag, preset.read_plain(text)) {
            ("!!null", typed @ Scalar::Null)
            | ("!!bool", typed @ Scalar::Bool(_))
            | ("!!int", typed @ Scalar::Int(_))
            | ("!!float", typed @ Scalar::Float(_)) => Some(typed),
            ("!!float", Scalar::Int(whole)) => Some(Scalar::Float(whole as f64)),
            ("!!null" | "!!bool" | "!!int" | "!!float", _) => None,
            ("!!timestamp", _) => self.as_timestamp().map(|time| Scalar::Str(time.into())),
            ("!!binary", _) => {
                let bytes = go::encoding::decode_base64(text.as_bytes()).ok();
                bytes.map(|bytes| Scalar::Str(go::unicode::chars(&bytes).collect()))
            }
            _ => Some(Scalar::Str(text.into())),
        };
        typed.ok_or_else(|| {
            Diagnostic::new(format!("this is not a valid {tag}")).at(self.span.clone())
        })
    }

    /// In RFC 3339, if go-yaml reads this as a time.
    pub fn as_timestamp(&self) -> Option<String> {
        let node = self.resolved();
        let is_typed = node
            .tag
            .as_deref()
            .filter(|tag| *tag != "?")
            .map_or(node.style == Style::Plain, |tag| tag == "!!timestamp");
        Some(go::layout::format(
            &read_timestamp(node.text().filter(|_| is_typed)?)?,
            go::layout::RFC_3339_NANO,
        ))
    }

    /// The text that this key has once the map is JSON: `on` is `true`, and `0x10` is `16`.
    pub fn key(&self, preset: &Preset) -> Result<Cow<'_, str>> {
        let error = |message| Diagnostic::new(message).at(self.span.clone());
        match self.scalar(preset)? {
            None => Err(error("a list or map cannot be a key")
                .with_help("quote a value that starts with `{{`")),
            Some(Scalar::Int(whole)) if whole > i64::MAX.into() => {
                Err(error("this number is too large for a key"))
            }
            Some(scalar) => scalar
                .into_text()
                .ok_or_else(|| error("a key cannot be empty or null")),
        }
    }
}

impl<'a> Scalar<'a> {
    /// As Kubernetes' YAML library spells it where a string is wanted. Null has no text.
    pub fn into_text(self) -> Option<Cow<'a, str>> {
        Some(match self {
            Self::Null => return None,
            Self::Str(text) => text,
            Self::Bool(truth) => truth.to_string().into(),
            Self::Int(whole) => whole.to_string().into(),
            Self::Float(number) => special_float(f64::from(number as f32))
                .map_or_else(|| go::float::shortest_32(number).into(), Cow::from),
        })
    }
}

impl Preset {
    #[inline]
    pub(crate) fn read_plain<'a>(&self, text: &'a str) -> Scalar<'a> {
        match text {
            _ if is_long_word(text) => Scalar::Str(text.into()),
            _ if spells_null(text) => Scalar::Null,
            "true" | "True" | "TRUE" => Scalar::Bool(true),
            "false" | "False" | "FALSE" => Scalar::Bool(false),
            "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" if self.old_booleans => {
                Scalar::Bool(true)
            }
            "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" if self.old_booleans => {
                Scalar::Bool(false)
            }
            _ => read_number(text).unwrap_or(Scalar::Str(text.into())),
        }
    }
}

#[inline]
pub(crate) fn spells_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}

fn read_number(text: &str) -> Option<Scalar<'static>> {
    let first = *text
        .as_bytes()
        .first()
        .filter(|first| matches!(first, b'0'..=b'9' | b'+' | b'-' | b'.'))?;
    match text.strip_prefix(['+', '-']).unwrap_or(text) {
        ".inf" | ".Inf" | ".INF" => {
            return Some(Scalar::Float(if first == b'-' {
                f64::NEG_INFINITY
            } else {
                f64::INFINITY
            }));
        }
        ".nan" | ".NaN" | ".NAN" if first == b'.' => return Some(Scalar::Float(f64::NAN)),
        _ if first == b'.' => return go::float::parse(text).map(Scalar::Float),
        _ => {}
    }
    let bare: Cow<str> = if text.contains('_') {
        text.replace('_', "").into()
    } else {
        text.into()
    };
    let range = if first.is_ascii_digit() {
        0..=u64::MAX.into()
    } else {
        i64::MIN.into()..=i128::from(i64::MAX)
    };
    // go-yaml also takes a sign after `0b`.
    let signed_binary = || {
        i128::from_str_radix(bare.strip_prefix("0b")?, 2)
            .ok()
            .filter(|&whole| i64::try_from(whole).is_ok())
    };
    if let Some(whole) = go::integer::parse(&bare)
        .filter(|whole| range.contains(whole))
        .or_else(signed_binary)
    {
        return Some(Scalar::Int(whole));
    }
    bare.parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
        .map(Scalar::Float)
}

pub(crate) fn special_float(number: f64) -> Option<&'static str> {
    match number {
        f64::INFINITY => Some(".inf"),
        f64::NEG_INFINITY => Some("-.inf"),
        _ => number.is_nan().then_some(".nan"),
    }
}

fn read_timestamp(text: &str) -> Option<go::time::Time> {
    let [b'0'..=b'9', _, _, _, b'-', ..] = text.as_bytes() else {
        return None;
    };
    let layouts = [
        "2006-1-2T15:4:5Z07:00",
        "2006-1-2t15:4:5Z07:00",
        "2006-1-2 15:4:5",
        "2006-1-2",
    ];
    layouts
        .into_iter()
        .find_map(|layout| go::layout::parse(layout, text, &Zone::UTC))
}

/// Whether some YAML 1.1 reader would take this string for something else, were it not quoted.
pub(crate) fn looks_typed(text: &str) -> bool {
    !is_long_word(text)
        && (!matches!(Preset::KUBERNETES.read_plain(text), Scalar::Str(_))
            || read_timestamp(text).is_some()
            || is_sexagesimal(text))
}

/// Most text is told from all other types by this alone.
#[inline]
fn is_long_word(text: &str) -> bool {
    text.len() > "false".len() && text.as_bytes()[0].is_ascii_alphabetic()
}

/// `1:30` and `12:00:00.5`.
fn is_sexagesimal(text: &str) -> bool {
    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !text.starts_with(|c: char| c.is_ascii_digit()) {
        return false;
    }
    let is_numeric = |part: &str| {
        part.bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'_')
    };
    let is_below_sixty =
        |part: &str| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    whole.split_once(':').is_some_and(|(first, rest)| {
        is_numeric(first) && rest.split(':').all(is_below_sixty) && is_numeric(fraction)
    })
}
