//! `time`. A time is a string in RFC 3339's format, and a duration is one in Go's.

use go::layout::{self, RFC_3339_NANO};
use go::time::{Time, Zone};

use super::call::{Builtin, Call, Outcome, function, validator};
use crate::eval::Res;
use crate::syntax::ast::Node;
use crate::value::{Atom, Kinds};

pub const CONSTANTS: &str = r#"
Nanosecond: 1, Microsecond: 1000, Millisecond: 1000000, Second: 1000000000, Minute: 60 * Second, Hour: 60 * Minute
ANSIC: "Mon Jan _2 15:04:05 2006", UnixDate: "Mon Jan _2 15:04:05 MST 2006", RubyDate: "Mon Jan 02 15:04:05 -0700 2006"
RFC822: "02 Jan 06 15:04 MST", RFC822Z: "02 Jan 06 15:04 -0700", RFC850: "Monday, 02-Jan-06 15:04:05 MST"
RFC1123: "Mon, 02 Jan 2006 15:04:05 MST", RFC1123Z: "Mon, 02 Jan 2006 15:04:05 -0700"
RFC3339: "2006-01-02T15:04:05Z07:00", RFC3339Nano: "2006-01-02T15:04:05.999999999Z07:00", RFC3339Date: "2006-01-02"
Kitchen: "3:04PM", Kitchen24: "15:04"
January: 1, February: 2, March: 3, April: 4, May: 5, June: 6
July: 7, August: 8, September: 9, October: 10, November: 11, December: 12
Sunday: 0, Monday: 1, Tuesday: 2, Wednesday: 3, Thursday: 4, Friday: 5, Saturday: 6"#;

pub static TIME: &[Builtin] = &[
    validator("Duration", 1, Kinds::STRING, |c| {
        duration(c).and(c.give(true))
    }),
    function("ParseDuration", 1, |c| c.give(duration(c)?)),
    function("FormatDuration", 1, |c| {
        c.give(go::duration::format(c.int(0)?))
    }),
    validator("Time", 1, Kinds::STRING, |c| {
        parse(c, RFC_3339_NANO, 0).and(c.give(true))
    }),
    validator("Format", 2, Kinds::STRING, |c| {
        parse(c, c.text(1)?, 0).and(c.give(true))
    }),
    function("FormatString", 2, |c| {
        c.give(layout::format(&parse(c, RFC_3339_NANO, 1)?, c.text(0)?))
    }),
    function("Parse", 2, |c| in_utc(c, Some(parse(c, c.text(0)?, 1)?))),
    function("Unix", 2, |c| {
        let nanoseconds = i128::from(c.int(0)?) * 1_000_000_000 + i128::from(c.int(1)?);
        in_utc(c, Time::new(nanoseconds, Zone::UTC))
    }),
    function("Split", 1, |c| {
        let civil = parse(c, RFC_3339_NANO, 0)?.civil();
        let small = [
            civil.month(),
            civil.day(),
            civil.hour(),
            civil.minute(),
            civil.second(),
        ]
        .map(i64::from);
        let parts = [
            &[civil.year().into()],
            &small[..],
            &[civil.subsec_nanosecond().into()],
        ]
        .concat();
        let names = [
            "year",
            "month",
            "day",
            "hour",
            "minute",
            "second",
            "nanosecond",
        ];
        Ok(c.record(
            names
                .into_iter()
                .zip(parts.into_iter().map(|part| Node::Atom(Atom::Int(part)))),
        ))
    }),
];

fn duration<'a>(c: &Call<'a, '_>) -> Res<'a, i64> {
    c.need(
        go::duration::parse(c.text(0)?),
        "this is not a duration such as `1h30m`",
    )
}

fn parse<'a>(c: &Call<'a, '_>, layout: &str, index: usize) -> Res<'a, Time> {
    c.need(
        layout::parse(layout, c.text(index)?, &Zone::UTC),
        "this is not a time in that format",
    )
}

fn in_utc<'a>(c: &Call<'a, '_>, time: Option<Time>) -> Outcome<'a> {
    let time = c.need(
        time.and_then(|time| time.in_zone(Zone::UTC)),
        "the time is out of range",
    )?;
    c.give(layout::format(&time, RFC_3339_NANO))
}
