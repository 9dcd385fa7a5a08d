//! Go's time layouts, which show how `Mon Jan 2 15:04:05 MST 2006` would be written.

mod format;
mod parse;

pub use format::format;
pub use parse::parse;

pub const RFC_3339_NANO: &str = "2006-01-02T15:04:05.999999999Z07:00";

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAYS: [&str; 7] = [
    "Sunday",
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Item<'a> {
    Literal(char),
    Number(Field, Padding),
    MonthName {
        short: bool,
    },
    WeekdayName {
        short: bool,
    },
    Meridiem([&'static str; 2]),
    ZoneName,
    /// As written in the layout, from `Z07` to `-07:00:00`.
    Offset(&'a str),
    /// As written in the layout: `.000` keeps trailing zeros, and `.999` drops them.
    Fraction(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Field {
    Year,
    YearOfCentury,
    Month,
    Day,
    DayOfYear,
    Hour,
    Hour12,
    Minute,
    Second,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Padding {
    None,
    Zeros(usize),
    Spaces(usize),
}

/// Longer spellings stand before the shorter ones that begin them.
const SPELLINGS: [(&str, Item); 23] = [
    ("January", Item::MonthName { short: false }),
    ("Jan", Item::MonthName { short: true }),
    ("Monday", Item::WeekdayName { short: false }),
    ("Mon", Item::WeekdayName { short: true }),
    ("MST", Item::ZoneName),
    ("PM", Item::Meridiem(["AM", "PM"])),
    ("pm", Item::Meridiem(["am", "pm"])),
    ("2006", Item::Number(Field::Year, Padding::Zeros(4))),
    ("002", Item::Number(Field::DayOfYear, Padding::Zeros(3))),
    ("__2", Item::Number(Field::DayOfYear, Padding::Spaces(3))),
    ("_2", Item::Number(Field::Day, Padding::Spaces(2))),
    ("01", Item::Number(Field::Month, Padding::Zeros(2))),
    ("02", Item::Number(Field::Day, Padding::Zeros(2))),
    ("03", Item::Number(Field::Hour12, Padding::Zeros(2))),
    ("04", Item::Number(Field::Minute, Padding::Zeros(2))),
    ("05", Item::Number(Field::Second, Padding::Zeros(2))),
    ("06", Item::Number(Field::YearOfCentury, Padding::Zeros(2))),
    ("15", Item::Number(Field::Hour, Padding::Zeros(2))),
    ("1", Item::Number(Field::Month, Padding::None)),
    ("2", Item::Number(Field::Day, Padding::None)),
    ("3", Item::Number(Field::Hour12, Padding::None)),
    ("4", Item::Number(Field::Minute, Padding::None)),
    ("5", Item::Number(Field::Second, Padding::None)),
];

fn items(mut layout: &str) -> impl Iterator<Item = Item<'_>> {
    std::iter::from_fn(move || {
        let (item, length) = first_item(layout)?;
        layout = &layout[length..];
        Some(item)
    })
}

fn first_item(layout: &str) -> Option<(Item<'_>, usize)> {
    let first = layout.chars().next()?;
    let rest = &layout[first.len_utf8()..];
    if let ('-' | 'Z', Some(digits)) = (
        first,
        ["070000", "07:00:00", "0700", "07:00", "07"]
            .into_iter()
            .find(|digits| rest.starts_with(digits)),
    ) {
        return Some((Item::Offset(&layout[..=digits.len()]), digits.len() + 1));
    }
    if let ('.' | ',', Some(digit @ ('0' | '9'))) = (first, rest.chars().next()) {
        let after = rest.trim_start_matches(digit);
        if !after.starts_with(|c: char| c.is_ascii_digit()) {
            let length = layout.len() - after.len();
            return Some((Item::Fraction(&layout[..length]), length));
        }
    }
    let fits = |(spelling, _): &(&str, Item)| match (*spelling, layout.strip_prefix(spelling)) {
        (_, None) => false,
        ("Jan" | "Mon", Some(after)) => !after.starts_with(|c: char| c.is_ascii_lowercase()),
        ("_2", Some(after)) => !after.starts_with("006"),
        _ => true,
    };
    let found = SPELLINGS
        .into_iter()
        .find(fits)
        .map(|(spelling, item)| (item, spelling.len()));
    Some(found.unwrap_or((Item::Literal(first), first.len_utf8())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::Zone;

    #[test]
    fn a_parsed_time_is_written_in_other_layouts() {
        let time = parse(
            "2006-01-02T15:04:05Z07:00",
            "2021-03-07T00:08:09.120+05:30",
            &Zone::UTC,
        )
        .unwrap();
        assert_eq!(format(&time, RFC_3339_NANO), "2021-03-07T00:08:09.12+05:30");
        assert_eq!(
            format(&time, "Mon Jan _2 3:04PM MST '06 002 .000"),
            "Sun Mar  7 12:08AM +0530 '21 066 .120"
        );
        assert_eq!(format(&time, "Month_2006"), "Month_2021");
    }

    #[test]
    fn impossible_dates_and_left_over_text_are_refused() {
        for text in ["2021-02-29", "2021-2-01", "2021-02-01 "] {
            assert_eq!(parse("2006-01-02", text, &Zone::UTC), None, "{text}");
        }
    }
}
