//! Quantities, such as `500m` and `1.5Gi`.

/// More digits than these cannot matter to a comparison, and would overflow.
const MAX_DIGITS: usize = 19;

/// In thousandths, rounded away from zero, as the server rounds a resource.
pub(crate) fn parse(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (whole, rest) = split_digits(unsigned);
    let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
    let (factor, exponent) = parse_suffix(suffix).filter(|_| !text.is_empty())?;

    let digits = format!("{whole}{fraction}");
    let digits = digits.trim_start_matches('0');
    let kept = &digits[..digits.len().min(MAX_DIGITS)];
    let amount = kept.parse::<u128>().unwrap_or(0) * factor;
    let exponent = i64::from(exponent) + 3 + (digits.len() - kept.len()) as i64 - fraction.len() as i64;
    let scale = 10_u128.saturating_pow(exponent.unsigned_abs().min(40) as u32);
    let amount = if exponent < 0 { amount.div_ceil(scale) } else { amount.saturating_mul(scale) };
    let amount = i128::try_from(amount).unwrap_or(i128::MAX);
    Some(if text.starts_with('-') { -amount } else { amount })
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// A factor, and a power of ten.
fn parse_suffix(suffix: &str) -> Option<(u128, i32)> {
    const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
    if let Some(at) = BINARY.iter().position(|known| *known == suffix) {
        return Some((1024 << (10 * at), 0));
    }
    match DECIMAL.iter().position(|known| *known == suffix) {
        Some(at) => Some((1, 3 * at as i32 - 9)),
        None => Some((1, suffix.strip_prefix(['e', 'E'])?.parse().ok()?)),
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn quantities_are_read_in_thousandths() {
        let texts = ["0.1", "100m", "1.5Ki", "-2", "1e3", "1E", "1n", "1e999999"];
        let amounts = [100, 100, 1_536_000, -2000, 1_000_000, 10_i128.pow(21), 1, i128::MAX];
        assert_eq!(texts.map(parse), amounts.map(Some));
        assert_eq!(["", "1GB", "1K", "1 Gi", "1e", "1.2.3"].map(parse), [None; 6]);
    }
}
