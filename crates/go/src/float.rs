//! Floats as `strconv` writes and reads them.

use crate::integer::without_underscores;

/// `%v`: the fewest digits that read back the same, with an exponent from a million up.
pub fn shortest(value: f64) -> String {
    general(value, None)
}

/// The same for a value that Go has narrowed to 32 bits.
pub fn shortest_32(value: f64) -> String {
    let narrow = value as f32;
    special(f64::from(narrow)).unwrap_or_else(|| lay_out(&format!("{narrow:e}"), 6))
}

/// `%f`. Without a precision, the fewest digits.
pub fn fixed(value: f64, precision: Option<usize>) -> String {
    special(value).unwrap_or_else(|| match precision {
        Some(precision) => with_decimals(
            precision,
            |places| format!("{value:.places$}"),
            |text| text.len(),
        ),
        None => format!("{value}"),
    })
}

/// `%e`. The exponent has a sign and at least two digits.
pub fn scientific(value: f64, precision: Option<usize>) -> String {
    special(value).unwrap_or_else(|| {
        let text = rust_scientific(value, precision);
        let (mantissa, exponent) = split_exponent(&text);
        format!("{mantissa}e{exponent:+03}")
    })
}

/// `%g`, where the precision counts significant digits.
pub fn general(value: f64, precision: Option<usize>) -> String {
    special(value).unwrap_or_else(|| match precision.map(|digits| digits.max(1)) {
        Some(digits) => lay_out(&rust_scientific(value, Some(digits - 1)), digits),
        None => lay_out(&rust_scientific(value, None), 6),
    })
}

/// `%b`: a whole mantissa and a power of two.
pub fn binary(value: f64) -> String {
    special(value).unwrap_or_else(|| {
        let (mantissa, exponent) = decompose(value);
        format!("{}{mantissa}p{exponent:+}", sign(value))
    })
}

/// `%x`.
pub fn hexadecimal(value: f64, precision: Option<usize>) -> String {
    special(value).unwrap_or_else(|| {
        let (mut mantissa, mut exponent) = decompose(value);
        let shift = mantissa.leading_zeros().saturating_sub(11).min(53);
        (mantissa, exponent) = (
            mantissa << shift,
            if mantissa == 0 {
                0
            } else {
                exponent + 52 - shift as i32
            },
        );
        if let Some(places @ ..13) = precision {
            let unit = (1u64 << (52 - 4 * places)) as f64;
            mantissa = ((mantissa as f64 / unit).round_ties_even() * unit) as u64;
            if mantissa >> 53 != 0 {
                (mantissa, exponent) = (mantissa >> 1, exponent + 1);
            }
        }
        let mut fraction = format!("{:013x}", mantissa & ((1 << 52) - 1))
            .trim_end_matches('0')
            .to_owned();
        fraction.push_str(&"0".repeat(precision.unwrap_or(0).saturating_sub(fraction.len())));
        let point = if fraction.is_empty() { "" } else { "." };
        format!(
            "{}0x{}{point}{fraction}p{exponent:+03}",
            sign(value),
            mantissa >> 52
        )
    })
}

/// `strconv.ParseFloat`. A number that is too large is refused.
pub fn parse(text: &str) -> Option<f64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if let Some(digits) = unsigned
        .strip_prefix("0x")
        .or_else(|| unsigned.strip_prefix("0X"))
    {
        let magnitude = parse_hexadecimal(&without_underscores(digits, true)?)?;
        return Some(if text.starts_with('-') {
            -magnitude
        } else {
            magnitude
        });
    }
    let value: f64 = without_underscores(text, false)?.parse().ok()?;
    let is_word = unsigned.starts_with(|first: char| first.is_ascii_alphabetic());
    (value.is_finite() || is_word && (!value.is_nan() || unsigned == text)).then_some(value)
}

fn parse_hexadecimal(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    let digits = u128::from_str_radix(&digits, 16)
        .ok()
        .filter(|_| !digits.starts_with('+'))?;
    let scale = exponent
        .parse::<i32>()
        .ok()?
        .saturating_sub(4 * fraction.len() as i32);
    Some(digits as f64 * 2f64.powi(scale)).filter(|value| value.is_finite())
}

fn special(value: f64) -> Option<String> {
    let word = match value {
        f64::INFINITY => "+Inf",
        f64::NEG_INFINITY => "-Inf",
        _ if value.is_nan() => "NaN",
        _ => return None,
    };
    Some(word.to_owned())
}

fn sign(value: f64) -> &'static str {
    if value.is_sign_negative() { "-" } else { "" }
}

fn decompose(value: f64) -> (u64, i32) {
    let (fraction, biased) = (
        value.to_bits() & ((1 << 52) - 1),
        (value.to_bits() >> 52 & 0x7ff) as i32,
    );
    if biased == 0 {
        (fraction, -1074)
    } else {
        (fraction | 1 << 52, biased - 1075)
    }
}

fn rust_scientific(value: f64, precision: Option<usize>) -> String {
    let Some(precision) = precision else {
        return format!("{value:e}");
    };
    with_decimals(
        precision,
        |places| format!("{value:.places$e}"),
        |text| split_exponent(text).0.len(),
    )
}

/// Rust's formatter panics at precisions that Go accepts. No float has so many digits, so the rest are zeros.
fn with_decimals(
    precision: usize,
    write: impl Fn(usize) -> String,
    digits_end: impl Fn(&str) -> usize,
) -> String {
    const ALL_DIGITS: usize = 1100;
    let mut text = write(precision.min(ALL_DIGITS));
    text.insert_str(
        digits_end(&text),
        &"0".repeat(precision.saturating_sub(ALL_DIGITS)),
    );
    text
}

fn split_exponent(scientific: &str) -> (&str, i64) {
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((scientific, "0"));
    (mantissa, exponent.parse().unwrap_or(0))
}

/// Drops trailing zeros, and keeps the exponent only if it is below -4 or reaches `exponent_from`.
fn lay_out(scientific: &str, exponent_from: usize) -> String {
    let (mantissa, exponent) = split_exponent(scientific);
    let (sign, mantissa) = mantissa.split_at(usize::from(mantissa.starts_with('-')));
    let mut digits = mantissa.replace('.', "");
    digits.truncate(digits.trim_end_matches('0').len().max(1));
    if exponent < -4 || exponent >= exponent_from as i64 {
        let point = if digits.len() > 1 { "." } else { "" };
        return format!(
            "{sign}{}{point}{}e{exponent:+03}",
            &digits[..1],
            &digits[1..]
        );
    }
    match usize::try_from(exponent).map(|exponent| exponent + 1) {
        Ok(whole) if whole >= digits.len() => format!("{sign}{digits:0<whole$}"),
        Ok(whole) => format!("{sign}{}.{}", &digits[..whole], &digits[whole..]),
        Err(_) => format!("{sign}0.{}{digits}", "0".repeat((-exponent - 1) as usize)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_million_gets_an_exponent() {
        let written = [999_999.0, 1e6, 1_234_567.0, 0.0001, 0.00001, -0.0, 2.5].map(shortest);
        assert_eq!(
            written,
            [
                "999999",
                "1e+06",
                "1.234567e+06",
                "0.0001",
                "1e-05",
                "-0",
                "2.5"
            ]
        );
    }

    #[test]
    fn precisions() {
        assert_eq!(general(1234.5678, Some(3)), "1.23e+03");
        assert_eq!(general(100.0, Some(5)), "100");
        assert_eq!(scientific(1234.5678, Some(2)), "1.23e+03");
        assert_eq!(fixed(0.5, Some(70_000)).len(), 70_002);
        assert_eq!(hexadecimal(3.0, None), "0x1.8p+01");
        assert_eq!(shortest_32(1.10), "1.1");
    }

    #[test]
    fn parsing() {
        let parsed = ["1e3", "0x1p-2", "1_0.5", "1e999", " 1", "-Inf"].map(parse);
        assert_eq!(
            parsed,
            [
                Some(1e3),
                Some(0.25),
                Some(10.5),
                None,
                None,
                Some(f64::NEG_INFINITY)
            ]
        );
    }
}
