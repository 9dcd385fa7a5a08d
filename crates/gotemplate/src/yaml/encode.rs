//! Writes a value as YAML.
//!
//! Kubernetes' library writes JSON, reads that as YAML, and writes it again. The detour shows: a float that is whole
//! becomes an integer, and some strings cannot make it.

use std::borrow::Cow;

use base::{Origin, Origins, Result, check_bytes};
use yaml::{Preset, Scalar, Writer};

use crate::notes::Notes;
use crate::{Data, Text, TextBuilder, Value, Walk};

pub const NOT_ENCODABLE: &str =
    "YAML cannot be made of NaN, infinity, a control character or a key of over 1000 characters";

/// With its final line feed, or `None` if YAML cannot hold the value. `own_origin` is for the text between the strings.
pub fn encode(
    value: &Value,
    via_json: bool,
    own_origin: Option<Origin>,
) -> Result<Option<TextBuilder>> {
    let preset = if via_json {
        &Preset::KUBERNETES
    } else {
        &Preset::GO_V3
    };
    let mut encoder = Encoder {
        writer: Writer::new(preset),
        preset,
        via_json,
        is_valid: true,
        notes: Notes::new(own_origin),
    };
    encoder.value(value, None, &mut Walk::default())?;
    Ok(encoder.is_valid.then(|| TextBuilder {
        bytes: encoder.writer.finish().into(),
        origins: encoder.notes.origins,
    }))
}

struct Encoder {
    writer: Writer<'static>,
    preset: &'static Preset,
    via_json: bool,
    is_valid: bool,
    notes: Notes,
}

impl Encoder {
    fn value(&mut self, value: &Value, key: Option<&Text>, walk: &mut Walk) -> Result<()> {
        let data = match value {
            Value::List(list) if !self.via_json => Data::List(list.clone()),
            Value::Map(map) if !self.via_json => Data::Entries(map.entries()),
            _ => value.data()?,
        };
        self.notes.value(self.writer.offset(), &data, key);
        match data {
            Data::Null => self.writer.scalar(&Scalar::Null),
            Data::Bool(truth) => self.writer.scalar(&Scalar::Bool(truth)),
            Data::Int(number) => self.writer.scalar(&Scalar::Int(number)),
            Data::Float(number) => self.float(number),
            Data::Str(text) if !self.via_json && str::from_utf8(&text).is_err() => {
                self.writer.binary(&text)
            }
            Data::Str(text) => {
                let string = self.string(&text);
                self.writer.scalar(&Scalar::Str(string));
            }
            Data::List(list) => {
                self.writer.begin_list();
                walk.inside(list.items().len(), |walk| {
                    list.items()
                        .iter()
                        .try_for_each(|item| self.value(item, key, walk))
                })?;
                self.writer.end();
            }
            Data::Entries(entries) => {
                let mut keyed: Vec<_> = entries
                    .iter()
                    .map(|(key, value)| (self.string(key), key, value))
                    .collect();
                self.preset.sort_keys(&mut keyed, |(name, ..)| name);
                self.writer.begin_map();
                walk.inside(keyed.len(), |walk| {
                    keyed.iter().try_for_each(|(name, key, value)| {
                        self.is_valid &= !self.via_json || is_yaml_key(key);
                        self.notes.text(self.writer.offset(), Some(key));
                        self.writer.key(name);
                        self.value(value, Some(key), walk)
                    })
                })?;
                self.writer.end();
            }
        }
        self.notes.text(self.writer.offset(), None);
        Ok(check_bytes(self.writer.offset())?)
    }

    fn float(&mut self, number: f64) {
        let fits = |whole: &i128| (i128::from(i64::MIN)..=u64::MAX.into()).contains(whole);
        let whole = || {
            go::json::number(number)
                .and_then(|digits| digits.parse().ok())
                .filter(fits)
        };
        self.is_valid &= !self.via_json || number.is_finite();
        self.writer.scalar(
            &self
                .via_json
                .then(whole)
                .flatten()
                .map_or(Scalar::Float(number), Scalar::Int),
        );
    }

    /// JSON leaves raw some characters that YAML refuses, and one that it takes for a line break.
    fn string<'t>(&mut self, text: &'t Text) -> Cow<'t, str> {
        let string =
            str::from_utf8(text).map_or_else(|_| go::unicode::chars(text).collect(), Cow::from);
        if !self.via_json || text.iter().all(|&byte| byte < 0x7f) {
            return string;
        }
        self.is_valid &= !string.contains(
            |c| matches!(c, '\u{7f}'..='\u{84}' | '\u{86}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}'),
        );
        if !string.contains('\u{85}') {
            return string;
        }
        let mut quoted = Vec::new();
        go::json::write_string(&mut quoted, text, false);
        let read_back = yaml::parse_first(&base::Source::generated("", quoted, Origins::NONE))
            .ok()
            .flatten();
        self.is_valid &= read_back.is_some();
        read_back
            .and_then(|node| node.text().map(str::to_owned))
            .unwrap_or_default()
            .into()
    }
}

/// Read as YAML, a key of JSON must be one line of at most 1024 characters, with its quotes.
fn is_yaml_key(key: &[u8]) -> bool {
    key.len() <= 1022 && key.is_ascii()
        || go::unicode::chars(key).count() <= 1022 && go::unicode::chars(key).all(|c| c != '\u{85}')
}
