//! Go's durations, in nanoseconds: `1h30m`, `250ms`.

pub const SECOND: i64 = 1_000_000_000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;

pub fn parse(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let in_number = |c: char| c == '.' || c.is_ascii_digit();
    let mut total: i128 = 0;
    loop {
        let (number, after) = rest.split_at(rest.find(|c| !in_number(c))?);
        let (unit, after) = after.split_at(after.find(in_number).unwrap_or(after.len()));
        let unit = match unit {
            "ns" => 1,
            "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
            "ms" => 1_000_000,
            "s" => SECOND,
            "m" => MINUTE,
            "h" => HOUR,
            _ => return None,
        };
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let fraction = &fraction[..fraction.len().min(18)];
        let scaled = format!("{whole}{fraction}")
            .parse::<i128>()
            .ok()?
            .checked_mul(unit.into())?;
        total = total.checked_add(scaled / 10i128.pow(fraction.len() as u32))?;
        rest = after;
        if rest.is_empty() {
            return i64::try_from(if text.starts_with('-') { -total } else { total }).ok();
        }
    }
}

pub fn format(nanoseconds: i64) -> String {
    let decimal = |amount: u64, places: usize| {
        let unit = 10u64.pow(places as u32);
        format!("{}.{:0places$}", amount / unit, amount % unit)
            .trim_end_matches('0')
            .trim_end_matches('.')
            .to_owned()
    };
    let size = nanoseconds.unsigned_abs();
    let (hours, minutes) = (size / HOUR as u64, size / MINUTE as u64 % 60);
    let seconds = decimal(size % MINUTE as u64, 9);
    let text = match size {
        1..1_000 => format!("{size}ns"),
        1_000..1_000_000 => decimal(size, 3) + "\u{b5}s",
        1_000_000..1_000_000_000 => decimal(size, 6) + "ms",
        _ if hours > 0 => format!("{hours}h{minutes}m{seconds}s"),
        _ if minutes > 0 => format!("{minutes}m{seconds}s"),
        _ => seconds + "s",
    };
    if nanoseconds < 0 {
        format!("-{text}")
    } else {
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways() {
        for (given, shown) in [
            ("1.5h", "1h30m0s"),
            ("-90s", "-1m30s"),
            ("0", "0s"),
            ("1500us", "1.5ms"),
            ("10s", "10s"),
        ] {
            assert_eq!(format(parse(given).unwrap()), shown);
        }
        assert_eq!(["", "1", "1d", "h", ".s", "9999999h"].map(parse), [None; 6]);
    }
}
