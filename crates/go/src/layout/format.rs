//! Writes a time in a layout.

use jiff::civil::DateTime;

use super::{Field, Item, MONTHS, Padding, WEEKDAYS, items};
use crate::time::Time;

pub fn format(time: &Time, layout: &str) -> String {
    let civil = time.civil();
    let name = |full: &str, short| if short { &full[..3] } else { full }.to_owned();
    let written = items(layout).map(|item| match item {
        Item::Literal(c) => c.to_string(),
        Item::Number(field, Padding::None) => number(civil, field).to_string(),
        Item::Number(field, Padding::Zeros(width)) => format!("{:0width$}", number(civil, field)),
        Item::Number(field, Padding::Spaces(width)) => format!("{:width$}", number(civil, field)),
        Item::MonthName { short } => name(MONTHS[civil.month() as usize - 1], short),
        Item::WeekdayName { short } => name(
            WEEKDAYS[civil.weekday().to_sunday_zero_offset() as usize],
            short,
        ),
        Item::Meridiem(words) => words[usize::from(civil.hour() >= 12)].to_owned(),
        Item::ZoneName => match time.abbreviation() {
            name if name.is_empty() => offset(time.offset().seconds(), "-0700"),
            name => name,
        },
        Item::Offset(pattern) => offset(time.offset().seconds(), pattern),
        Item::Fraction(pattern) => {
            let all = format!("{}{:09}", &pattern[..1], civil.subsec_nanosecond());
            let shown = &all[..pattern.len().min(all.len())];
            if pattern.ends_with('0') {
                shown
            } else {
                shown.trim_end_matches('0').trim_end_matches(['.', ','])
            }
            .into()
        }
    });
    written.collect()
}

fn number(civil: DateTime, field: Field) -> i16 {
    match field {
        Field::Year => civil.year(),
        Field::YearOfCentury => civil.year().max(0) % 100,
        Field::Month => civil.month().into(),
        Field::Day => civil.day().into(),
        Field::DayOfYear => civil.day_of_year(),
        Field::Hour => civil.hour().into(),
        Field::Hour12 => ((civil.hour() + 11) % 12 + 1).into(),
        Field::Minute => civil.minute().into(),
        Field::Second => civil.second().into(),
    }
}

fn offset(seconds: i32, pattern: &str) -> String {
    if seconds == 0 && pattern.starts_with('Z') {
        return "Z".to_owned();
    }
    let size = seconds.abs();
    let separator = if pattern.contains(':') { ":" } else { "" };
    let sign = if seconds < 0 { '-' } else { '+' };
    format!(
        "{sign}{:02}{separator}{:02}{separator}{:02}",
        size / 3600,
        size / 60 % 60,
        size % 60
    )[..pattern.len()]
        .into()
}
