//! `encoding/base64`, `encoding/hex` and `encoding/csv`.

use data_encoding::{HEXLOWER, HEXLOWER_PERMISSIVE};

use super::call::{Builtin, Call, Outcome, function};
use crate::data::Data;
use crate::eval::{Res, Value};
use crate::value::Atom;

pub static BASE64: &[Builtin] = &[
    function("Encode", 2, |c| {
        standard(c).and(c.give(data_encoding::BASE64.encode(c.bytes(1)?)))
    }),
    function("Decode", 2, |c| {
        standard(c).and(c.give(c.need(
            go::encoding::decode_base64(c.text(1)?.as_bytes()).ok(),
            "this is not base64",
        )?))
    }),
    function("EncodedLen", 2, |c| {
        standard(c).and(c.give(c.count(1)?.div_ceil(3) * 4))
    }),
    function("DecodedLen", 2, |c| {
        standard(c).and(c.give(c.count(1)? / 4 * 3))
    }),
];

pub static HEX: &[Builtin] = &[
    function("Encode", 1, |c| c.give(HEXLOWER.encode(c.bytes(0)?))),
    function("Decode", 1, |c| {
        c.give(c.need(
            HEXLOWER_PERMISSIVE.decode(c.text(0)?.as_bytes()).ok(),
            "this is not hexadecimal",
        )?)
    }),
    function("EncodedLen", 1, |c| c.give(c.count(0)? * 2)),
    function("DecodedLen", 1, |c| c.give(c.count(0)? / 2)),
    function("Dump", 1, |c| {
        c.give(
            c.bytes(0)?
                .chunks(16)
                .enumerate()
                .map(dump_line)
                .collect::<String>(),
        )
    }),
];

pub static CSV: &[Builtin] = &[
    function("Encode", 1, encode_csv),
    function("Decode", 1, |c| {
        let rows = decode_csv(&String::from_utf8_lossy(c.bytes(0)?).replace("\r\n", "\n"));
        c.give(c.need(
            rows.filter(|rows| rows.iter().all(|row| row.len() == rows[0].len())),
            "this is not valid CSV",
        )?)
    }),
];

fn standard<'a>(c: &Call<'a, '_>) -> Res<'a, ()> {
    c.atom(c.arguments[0], "null as the encoding", |atom| {
        (atom == Atom::Null).then_some(())
    })
}

fn dump_line((number, bytes): (usize, &[u8])) -> String {
    let cell = |(index, byte)| format!("{byte:02x} {}", if index == 7 { " " } else { "" });
    let letters: String = bytes
        .iter()
        .map(|&byte| {
            if (32..127).contains(&byte) {
                char::from(byte)
            } else {
                '.'
            }
        })
        .collect();
    format!(
        "{:08x}  {:50}|{letters}|\n",
        number * 16,
        bytes.iter().enumerate().map(cell).collect::<String>()
    )
}

fn encode_csv<'a>(c: &Call<'a, '_>) -> Outcome<'a> {
    let cell = |value| {
        let text = match c.ev.export(Value::Vertex(value))? {
            Data::Atom(Atom::String(text)) => text.to_owned(),
            other => c.bounded(other.to_json())?,
        };
        let needs_quotes = text.contains([',', '"', '\r', '\n'])
            || text.starts_with(char::is_whitespace)
            || text == r"\.";
        Ok(if needs_quotes {
            format!("\"{}\"", text.replace('"', "\"\""))
        } else {
            text
        })
    };
    let line = |row| {
        Ok(c.items_of(Value::Vertex(row))?
            .into_iter()
            .map(cell)
            .collect::<Res<Vec<_>>>()?
            .join(",")
            + "\n")
    };
    c.give(c.items(0)?.into_iter().map(line).collect::<Res<String>>()?)
}

fn decode_csv(text: &str) -> Option<Vec<Vec<String>>> {
    let (mut rows, mut row, mut rest) = (Vec::new(), Vec::new(), text.trim_start_matches('\n'));
    while !rest.is_empty() || !row.is_empty() {
        if rest.starts_with('"') {
            let mut pieces = Vec::new();
            while let Some(quoted) = rest.strip_prefix('"') {
                let piece;
                (piece, rest) = quoted.split_once('"')?;
                pieces.push(piece);
            }
            row.push(pieces.join("\""));
        } else {
            let cell;
            (cell, rest) = rest.split_at(rest.find([',', '\n', '"']).unwrap_or(rest.len()));
            row.push(cell.to_owned());
        }
        match rest.as_bytes().first() {
            Some(b',') => rest = &rest[1..],
            Some(b'\n') | None => {
                rows.push(std::mem::take(&mut row));
                rest = rest.trim_start_matches('\n');
            }
            Some(_) => return None,
        }
    }
    Some(rows)
}
