//! Dates and durations.

use base::{Result, bail};
use go::duration::{self, HOUR, MINUTE, SECOND};
use go::layout;
use go::time::{Time, Zone};
use jiff::tz::TimeZone;

use super::time::{Instant, OUT_OF_RANGE, shifted, time_value};
use crate::{Call, IntType, Library, Text, Value};

const DAY_ONLY: &str = "2006-01-02";

pub fn register(library: &mut Library) {
    library.add("now", |call: &Call| time_value(call.machine.host.now()));
    library.add("date", |call: &Call, layout: Text, time: Value| {
        format(call, &layout.lossy(), &time, "Local")
    });
    library.add(
        "dateInZone date_in_zone",
        |call: &Call, layout: Text, time: Value, zone: Text| {
            format(call, &layout.lossy(), &time, &zone.lossy())
        },
    );
    library.add("htmlDate", |call: &Call, time: Value| {
        format(call, DAY_ONLY, &time, "Local")
    });
    library.add("htmlDateInZone", |call: &Call, time: Value, zone: Text| {
        format(call, DAY_ONLY, &time, &zone.lossy())
    });
    library.add("unixEpoch", |Instant(time)| time.unix(SECOND).to_string());
    library.add("toDate", |call: &Call, layout: Text, text: Text| {
        time_value(parse(call, &layout, &text).unwrap_or_else(Time::zero))
    });
    library.add(
        "mustToDate",
        |call: &Call, layout: Text, text: Text| match parse(call, &layout, &text) {
            Some(time) => Ok(time_value(time)),
            None => bail!("`{text}` is not a date in the layout `{layout}`"),
        },
    );
    library.add("dateModify date_modify", |change: Text, Instant(time)| {
        shifted(&time, duration::parse(&change.lossy()).unwrap_or(0).into())
    });
    library.add(
        "mustDateModify must_date_modify",
        |change: Text, Instant(time)| match duration::parse(&change.lossy()) {
            Some(change) => shifted(&time, change.into()),
            None => bail!("`{change}` is not a duration such as `1h30m`"),
        },
    );
    library.add("ago", |call: &Call, time: Value| {
        let elapsed = call.machine.host.now().since(&to_time(call, &time)?);
        Ok(duration::format(
            elapsed.saturating_add(elapsed.signum() * SECOND / 2) / SECOND * SECOND,
        ))
    });
    library.add("duration", seconds_as_duration);
    library.add("durationRound", round_duration);
}

/// An int counts seconds since 1970. Anything else, a float from a values file included, means now.
fn to_time(call: &Call, value: &Value) -> Result<Time> {
    match (value, value.downcast()) {
        (_, Some(Instant(time))) => Ok(time.clone()),
        (Value::Int(seconds, IntType::Int | IntType::Int64), _) => Ok(Time::new(
            i128::from(*seconds) * i128::from(SECOND),
            Zone::UTC,
        )
        .ok_or(OUT_OF_RANGE)?),
        _ => Ok(call.machine.host.now()),
    }
}

/// An unknown zone is UTC.
fn format(call: &Call, layout: &str, time: &Value, zone: &str) -> Result<String> {
    let zone = match zone {
        "Local" => call.machine.host.now().zone(),
        name => TimeZone::get(name)
            .ok()
            .filter(|zone| zone.iana_name() == Some(name))
            .map_or(Zone::UTC, Zone::Rules),
    };
    Ok(layout::format(
        &to_time(call, time)?.in_zone(zone).ok_or(OUT_OF_RANGE)?,
        layout,
    ))
}

fn parse(call: &Call, layout: &Text, text: &Text) -> Option<Time> {
    layout::parse(
        &layout.lossy(),
        &text.lossy(),
        &call.machine.host.now().zone(),
    )
}

/// Only a string or an `int64` counts; a plain `int` gives `0s`.
fn seconds_as_duration(seconds: Value) -> String {
    let seconds = match seconds {
        Value::Str(text) => super::math::parse_saturating(&text.lossy()),
        Value::Int(seconds, IntType::Int64) => seconds,
        _ => 0,
    };
    duration::format(seconds.wrapping_mul(SECOND))
}

/// The largest unit that the duration exceeds, so exactly one hour is `60m`.
fn round_duration(call: &Call, value: Value) -> String {
    const DAY: i64 = 24 * HOUR;
    let nanoseconds = match (&value, value.downcast()) {
        (_, Some(Instant(time))) => call.machine.host.now().since(time),
        (Value::Str(text), _) => duration::parse(&text.lossy()).unwrap_or(0),
        (Value::Int(nanoseconds, IntType::Int64), _) => *nanoseconds,
        _ => 0,
    };
    let size = nanoseconds.saturating_abs();
    let units = [
        (365 * DAY, "y"),
        (30 * DAY, "mo"),
        (DAY, "d"),
        (HOUR, "h"),
        (MINUTE, "m"),
        (SECOND, "s"),
    ];
    units
        .iter()
        .find(|(unit, _)| size > *unit)
        .map_or("0s".into(), |(unit, name)| format!("{}{name}", size / unit))
}
