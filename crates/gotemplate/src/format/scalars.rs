//! Applies a verb to a string or a number. Each function says whether the verb fits, and writes nothing if not.

use go::unicode::{chars, is_print, runes};

use super::Spec;

impl Spec {
    /// Widths count characters.
    pub(super) fn padded(self, out: &mut Vec<u8>, text: &[u8]) -> bool {
        let missing = if self.width == 0 {
            0
        } else {
            self.width.saturating_sub(chars(text).count())
        };
        let (before, after) = if self.minus {
            (0, missing)
        } else {
            (missing, 0)
        };
        out.resize(out.len() + before, if self.zero { b'0' } else { b' ' });
        out.extend_from_slice(text);
        out.resize(out.len() + after, b' ');
        true
    }

    fn padded_with_spaces(self, out: &mut Vec<u8>, text: &str) -> bool {
        Self {
            zero: false,
            ..self
        }
        .padded(out, text.as_bytes())
    }

    pub(super) fn string(self, out: &mut Vec<u8>, text: &[u8]) -> bool {
        let cut = self
            .precision
            .and_then(|length| runes(text).nth(length))
            .map_or(text, |(offset, ..)| &text[..offset]);
        let needs_escape =
            |c: char| c == '`' || c == '\u{feff}' || c.is_ascii_control() && c != '\t';
        match self.verb {
            's' | 'v' => self.padded(out, cut),
            'q' if self.sharp
                && str::from_utf8(cut).is_ok_and(|text| !text.contains(needs_escape)) =>
            {
                self.padded(out, &[b"`", cut, b"`"].concat())
            }
            'q' => self.quoted(out, cut, b'"'),
            'x' | 'X' => {
                let bytes = text
                    .iter()
                    .take(self.precision.unwrap_or(usize::MAX))
                    .enumerate();
                let pairs = bytes.map(|(index, byte)| {
                    let space = if self.space && index > 0 { " " } else { "" };
                    let prefix = if self.sharp && (self.space || index == 0) {
                        "0x"
                    } else {
                        ""
                    };
                    format!("{space}{prefix}{byte:02x}")
                });
                self.padded(out, self.cased(pairs.collect()).as_bytes())
            }
            _ => false,
        }
    }

    fn quoted(self, out: &mut Vec<u8>, text: &[u8], delimiter: u8) -> bool {
        let mut quoted = Vec::new();
        go::quote::write(&mut quoted, text, delimiter, self.plus);
        self.padded(out, &quoted)
    }

    fn cased(self, text: String) -> String {
        if "XEG".contains(self.verb) {
            text.to_ascii_uppercase()
        } else {
            text
        }
    }

    fn sign(self, is_negative: bool) -> &'static str {
        [(is_negative, "-"), (self.plus, "+"), (self.space, " ")]
            .iter()
            .find(|(holds, _)| *holds)
            .map_or("", |found| found.1)
    }

    pub(super) fn integer(self, out: &mut Vec<u8>, number: i128) -> bool {
        let size = number.unsigned_abs();
        let rune = u32::try_from(number).ok().and_then(char::from_u32);
        let character = || rune.unwrap_or(char::REPLACEMENT_CHARACTER).to_string();
        let (digits, prefix) = match self.verb {
            'd' | 'v' => (size.to_string(), ""),
            'b' => (format!("{size:b}"), "0b"),
            'o' | 'O' => (format!("{size:o}"), "0"),
            'x' | 'X' => (format!("{size:x}"), "0x"),
            'c' => return self.padded(out, character().as_bytes()),
            'q' => return self.quoted(out, character().as_bytes(), b'\''),
            'U' => {
                let shown = rune
                    .filter(|&rune| self.sharp && is_print(rune))
                    .map(|rune| format!(" '{rune}'"));
                let digits = zero_filled(
                    format!("{:04X}", number as u64),
                    self.precision.unwrap_or(0),
                );
                return self
                    .padded_with_spaces(out, &format!("U+{digits}{}", shown.unwrap_or_default()));
            }
            _ => return false,
        };
        if self.precision == Some(0) && number == 0 {
            return self.padded_with_spaces(out, "");
        }
        let sign = self.sign(number < 0);
        let digits = zero_filled(
            digits,
            self.precision.unwrap_or(if self.zero {
                self.width.saturating_sub(sign.len())
            } else {
                0
            }),
        );
        let prefix = if self.sharp && !(prefix == "0" && digits.starts_with('0')) {
            prefix
        } else {
            ""
        };
        let octal = if self.verb == 'O' { "0o" } else { "" };
        self.padded_with_spaces(out, &self.cased([sign, octal, prefix, &digits].concat()))
    }

    pub(super) fn float(self, out: &mut Vec<u8>, number: f64) -> bool {
        let six = self.precision.or(Some(6));
        let text = match self.verb {
            'v' | 'g' | 'G' => go::float::general(number, self.precision),
            'e' | 'E' => go::float::scientific(number, six),
            'f' | 'F' => go::float::fixed(number, six),
            'x' | 'X' => go::float::hexadecimal(number, self.precision),
            'b' => go::float::binary(number),
            _ => return false,
        };
        let (sign, digits) = (
            self.sign(text.starts_with('-')),
            text.trim_start_matches(['+', '-']),
        );
        if !number.is_finite() {
            let sign = if sign.is_empty() && number.is_infinite() {
                "+"
            } else {
                sign
            };
            return self.padded_with_spaces(out, &[sign, digits].concat());
        }
        let digits = self.cased(if self.sharp && self.verb != 'b' {
            self.with_point(digits)
        } else {
            digits.to_owned()
        });
        let digits = zero_filled(
            digits,
            if self.zero {
                self.width.saturating_sub(sign.len())
            } else {
                0
            },
        );
        self.padded_with_spaces(out, &[sign, &digits].concat())
    }

    /// `#` asks for a decimal point always, and for `%g` to keep its trailing zeros.
    fn with_point(self, digits: &str) -> String {
        let marker = if "xX".contains(self.verb) { 'p' } else { 'e' };
        let (mantissa, exponent) = digits.split_at(digits.find(marker).unwrap_or(digits.len()));
        let wanted = if "gGx".contains(self.verb) {
            self.precision.unwrap_or(6)
        } else {
            0
        };
        let significant = mantissa
            .replace('.', "")
            .trim_start_matches('0')
            .len()
            .max(1);
        let point = if mantissa.contains('.') { "" } else { "." };
        [
            mantissa,
            point,
            &"0".repeat(wanted.saturating_sub(significant)),
            exponent,
        ]
        .concat()
    }

    pub(super) fn complex(self, out: &mut Vec<u8>, [real, imaginary]: [f64; 2]) -> bool {
        let mut text = vec![b'('];
        let fits =
            self.float(&mut text, real) && Self { plus: true, ..self }.float(&mut text, imaginary);
        if fits {
            out.extend([&text[..], b"i)"].concat());
        }
        fits
    }
}

fn zero_filled(digits: String, length: usize) -> String {
    if digits.len() >= length {
        digits
    } else {
        "0".repeat(length - digits.len()) + &digits
    }
}
