//! Durations and sizes, as the flags spell them.

use std::time::Duration;

const BINARY_UNITS: [(&str, u64); 4] = [
    ("TiB", 1 << 40),
    ("GiB", 1 << 30),
    ("MiB", 1 << 20),
    ("KiB", 1 << 10),
];

pub fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    let nanoseconds = go::duration::parse(text).and_then(|nanoseconds| nanoseconds.try_into().ok());
    nanoseconds
        .map(Duration::from_nanos)
        .ok_or("expected a duration such as 30s or 5m")
}

/// The units are those of Kubernetes, with or without a final `B`. A bare number counts bytes.
pub fn parse_size(text: &str) -> Result<u64, &'static str> {
    const EXPECTED: &str = "expected a size such as 512MiB or 4GiB";
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let number = &text[..text.len() - unit.len()];
    let number: f64 = number.parse().map_err(|_| EXPECTED)?;
    let factor: u64 = match unit.strip_suffix('B').unwrap_or(unit) {
        "" => 1,
        "k" | "K" => 1_000,
        "M" => 1_000_000,
        "G" => 1_000_000_000,
        "T" => 1_000_000_000_000,
        "Ki" => 1 << 10,
        "Mi" => 1 << 20,
        "Gi" => 1 << 30,
        "Ti" => 1 << 40,
        _ => return Err(EXPECTED),
    };
    // Rounding down could give 0, which means no limit.
    Ok((number * factor as f64).ceil() as u64)
}

pub fn format_size(bytes: u64) -> String {
    for (unit, factor) in BINARY_UNITS {
        if bytes >= factor {
            let rounded = (bytes as f64 / factor as f64 * 100.0).round() / 100.0;
            return format!("{rounded} {unit}");
        }
    }
    format!("{bytes} bytes")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_in_binary_and_decimal_units() {
        assert_eq!(parse_size("0"), Ok(0));
        assert_eq!(parse_size("512MiB"), Ok(512 << 20));
        assert_eq!(parse_size("4Gi"), Ok(4 << 30));
        assert_eq!(parse_size("1.5GiB"), Ok(3 << 29));
        assert_eq!(parse_size("2GB"), Ok(2_000_000_000));
    }

    #[test]
    fn what_is_no_size_is_refused() {
        for text in ["", "GiB", "-1", "4 GiB", "512m", "1e9", "1.2.3Gi"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_size_is_written_in_its_largest_unit() {
        assert_eq!(format_size(4 << 30), "4 GiB");
        assert_eq!(format_size(2_000_000_000), "1.86 GiB");
        assert_eq!(format_size(100), "100 bytes");
    }
}
