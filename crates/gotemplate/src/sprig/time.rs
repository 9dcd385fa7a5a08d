//! Go's `time.Time` and the types that its methods give, as templates see them.

use base::Result;
use go::duration::{HOUR, MINUTE, SECOND};
use go::layout::{self, MONTHS, WEEKDAYS};
use go::time::{Time, Zone};
use jiff::civil::Date;

use crate::function::from_arg;
use crate::{Args, Call, Object, Text, Value};

pub const OUT_OF_RANGE: &str = "the date is outside the years -9999 to 9999";

#[derive(Clone)]
pub struct Instant(pub Time);

#[derive(Clone, Copy)]
struct Duration(i64);

/// A `time.Month` or a `time.Weekday`: a number that prints as a name.
struct CalendarName {
    type_name: &'static str,
    number: i8,
    name: &'static str,
}

from_arg! {
    Instant, "a time", |arg| arg.value.as_ref()?.downcast().cloned();
    Duration, "a duration in nanoseconds", |arg| match arg.value.as_ref()?.downcast() {
        Some(duration) => Some(*duration),
        None => i64::from_arg(arg).filter(|_| arg.is_literal).map(Self),
    };
}

pub fn time_value(time: Time) -> Value {
    Value::object(Instant(time))
}

pub fn shifted(time: &Time, nanoseconds: i128) -> Result<Value> {
    Ok(time_value(time.plus(nanoseconds).ok_or(OUT_OF_RANGE)?))
}

pub fn calendar_number(value: &Value) -> Option<i64> {
    value
        .downcast()
        .map(|name: &CalendarName| name.number.into())
}

/// Days past a month's end run on into the next.
fn add_date(time: &Time, years: i64, months: i64, days: i64) -> Option<Time> {
    let civil = time.civil();
    let month = years
        .checked_add(civil.year().into())?
        .checked_mul(12)?
        .checked_add(months)?
        .checked_add(i64::from(civil.month()) - 1)?;
    let first = Date::new(
        month.div_euclid(12).try_into().ok()?,
        month.rem_euclid(12) as i8 + 1,
        1,
    )
    .ok()?;
    let days = jiff::Span::new()
        .try_days(days.checked_add(i64::from(civil.day()) - 1)?)
        .ok()?;
    Time::from_civil(
        first.checked_add(days).ok()?.to_datetime(civil.time()),
        time.zone(),
    )
}

/// How far `time` is past a multiple of `unit`, counted from year 1.
fn excess(time: &Time, unit: i64) -> i128 {
    (time.instant() - Time::zero().instant()).rem_euclid(unit.max(1).into())
}

impl Object for Instant {
    fn type_name(&self) -> &'static str {
        "time.Time"
    }

    fn call_method(&self, args: &mut Args) -> Option<Result<Value>> {
        let (time, civil) = (&self.0, self.0.civil());
        let in_zone =
            |zone| -> Result<Value> { Ok(time_value(time.in_zone(zone).ok_or(OUT_OF_RANGE)?)) };
        let named = |type_name, number: i8, name| {
            Value::object(CalendarName {
                type_name,
                number,
                name,
            })
        };
        let weekday = civil.weekday().to_sunday_zero_offset();
        let value = match args.call.name {
            b"Year" => Value::int(civil.year().into()),
            b"Month" => named(
                "time.Month",
                civil.month(),
                MONTHS[civil.month() as usize - 1],
            ),
            b"Day" => Value::int(civil.day().into()),
            b"YearDay" => Value::int(civil.day_of_year().into()),
            b"Weekday" => named("time.Weekday", weekday, WEEKDAYS[weekday as usize]),
            b"Hour" => Value::int(civil.hour().into()),
            b"Minute" => Value::int(civil.minute().into()),
            b"Second" => Value::int(civil.second().into()),
            b"Nanosecond" => Value::int(civil.subsec_nanosecond().into()),
            b"Unix" => Value::int64(time.unix(SECOND)),
            b"UnixMilli" => Value::int64(time.unix(1_000_000)),
            b"UnixMicro" => Value::int64(time.unix(1_000)),
            b"UnixNano" => Value::int64(time.unix(1)),
            b"IsZero" => (time.instant() == Time::zero().instant()).into(),
            b"String" => self.to_text()?.into(),
            name => {
                return Some(match name {
                    b"UTC" => args.apply(|| in_zone(Zone::UTC)),
                    b"Local" => args.apply(|call: &Call| in_zone(call.machine.host.now().zone())),
                    b"Format" => args.apply(|layout: Text| layout::format(time, &layout.lossy())),
                    b"Before" => args.apply(|Instant(other)| time.instant() < other.instant()),
                    b"After" => args.apply(|Instant(other)| time.instant() > other.instant()),
                    b"Equal" => args.apply(|Instant(other)| time.instant() == other.instant()),
                    b"Compare" => args.apply(|Instant(other)| {
                        Value::int(time.instant().cmp(&other.instant()) as i64)
                    }),
                    b"Sub" => {
                        args.apply(|Instant(other)| Value::object(Duration(time.since(&other))))
                    }
                    b"Add" => args.apply(|Duration(change)| shifted(time, change.into())),
                    b"Truncate" => args.apply(|Duration(unit)| shifted(time, -excess(time, unit))),
                    b"Round" => args.apply(|Duration(unit)| {
                        let (past, unit) = (excess(time, unit), i128::from(unit.max(1)));
                        shifted(time, if past * 2 < unit { -past } else { unit - past })
                    }),
                    b"AddDate" => {
                        args.apply(|years: i64, months: i64, days: i64| -> Result<Value> {
                            Ok(time_value(
                                add_date(time, years, months, days).ok_or(OUT_OF_RANGE)?,
                            ))
                        })
                    }
                    _ => return None,
                });
            }
        };
        Some(args.apply(|| value.clone()))
    }

    fn to_text(&self) -> Option<String> {
        Some(layout::format(
            &self.0,
            "2006-01-02 15:04:05.999999999 -0700 MST",
        ))
    }

    fn marshalled(&self) -> Option<String> {
        Some(layout::format(&self.0, layout::RFC_3339_NANO))
    }
}

impl Object for Duration {
    fn type_name(&self) -> &'static str {
        "time.Duration"
    }

    fn kind(&self) -> &'static str {
        "int64"
    }

    fn underlying(&self) -> Option<Result<Value>> {
        Some(Ok(Value::int64(self.0)))
    }

    fn is_empty(&self) -> bool {
        self.0 == 0
    }

    fn call_method(&self, args: &mut Args) -> Option<Result<Value>> {
        let fraction =
            |unit: i64| Value::Float((self.0 / unit) as f64 + (self.0 % unit) as f64 / unit as f64);
        let value = match args.call.name {
            b"Hours" => fraction(HOUR),
            b"Minutes" => fraction(MINUTE),
            b"Seconds" => fraction(SECOND),
            b"Milliseconds" => Value::int64(self.0 / 1_000_000),
            b"Microseconds" => Value::int64(self.0 / 1_000),
            b"Nanoseconds" => Value::int64(self.0),
            b"String" => self.to_text()?.into(),
            _ => return None,
        };
        Some(args.apply(|| value.clone()))
    }

    fn to_text(&self) -> Option<String> {
        Some(go::duration::format(self.0))
    }
}

impl Object for CalendarName {
    fn type_name(&self) -> &'static str {
        self.type_name
    }

    fn kind(&self) -> &'static str {
        "int"
    }

    fn underlying(&self) -> Option<Result<Value>> {
        Some(Ok(Value::int(self.number.into())))
    }

    fn is_empty(&self) -> bool {
        self.number == 0
    }

    fn call_method(&self, args: &mut Args) -> Option<Result<Value>> {
        (args.call.name == b"String").then(|| args.apply(|| self.name))
    }

    fn to_text(&self) -> Option<String> {
        Some(self.name.to_owned())
    }
}
