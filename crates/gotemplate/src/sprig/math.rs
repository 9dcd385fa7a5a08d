//! Arithmetic, rounding and counting. Sprig reads whatever is not a number as 0.

use base::{Result, bail, check_items};
use bigdecimal::{BigDecimal, RoundingMode, Zero};

use crate::function::from_arg;
use crate::{Library, List, ListType, Rest, Text, Value};

pub struct LooseInt(pub i64);
struct LooseFloat(f64);

from_arg! {
    LooseInt, "a value", |arg| Some(Self(arg.value.as_ref().map_or(0, to_int)));
    LooseFloat, "a value", |arg| Some(Self(arg.value.as_ref().map_or(0.0, to_float)));
}

pub fn register(library: &mut Library) {
    library.add("int", |LooseInt(number)| Value::int(number));
    library.add("int64", |LooseInt(number)| Value::int64(number));
    library.add("float64", |LooseFloat(number)| number);
    library.add("atoi", |text: Text| {
        Value::int(parse_saturating(&text.lossy()))
    });
    library.add("toDecimal", |octal: Value| {
        Ok(Value::int64(
            i64::from_str_radix(&octal.into_text()?.lossy(), 8).unwrap_or(0),
        ))
    });

    library.add("add1", |LooseInt(number)| {
        Value::int64(number.wrapping_add(1))
    });
    library.add("add", |terms: Rest<LooseInt>| {
        fold(LooseInt(0), terms, i64::wrapping_add)
    });
    library.add("sub", |LooseInt(a), LooseInt(b)| {
        Value::int64(a.wrapping_sub(b))
    });
    library.add("mul", |first: LooseInt, rest: Rest<LooseInt>| {
        fold(first, rest, i64::wrapping_mul)
    });
    library.add("div", |a: LooseInt, b: LooseInt| {
        divide(a, b, i64::wrapping_div)
    });
    library.add("mod", |a: LooseInt, b: LooseInt| {
        divide(a, b, i64::wrapping_rem)
    });
    library.add("max biggest", |first: LooseInt, rest: Rest<LooseInt>| {
        fold(first, rest, i64::max)
    });
    library.add("min", |first: LooseInt, rest: Rest<LooseInt>| {
        fold(first, rest, i64::min)
    });

    library.add("add1f", |number: LooseFloat| {
        in_decimal(number, Rest(vec![LooseFloat(1.0)]), |a, b| Ok(a + b))
    });
    library.add("addf", |terms: Rest<LooseFloat>| {
        in_decimal(LooseFloat(0.0), terms, |a, b| Ok(a + b))
    });
    library.add("subf", |first: LooseFloat, rest: Rest<LooseFloat>| {
        in_decimal(first, rest, |a, b| Ok(a - b))
    });
    library.add("mulf", |first: LooseFloat, rest: Rest<LooseFloat>| {
        in_decimal(first, rest, |a, b| Ok(a * b))
    });
    library.add("divf", |first: LooseFloat, rest: Rest<LooseFloat>| {
        in_decimal(first, rest, divide_decimals)
    });
    library.add("maxf", |LooseFloat(first), Rest(rest): Rest<LooseFloat>| {
        extreme(first, &rest, f64::max)
    });
    library.add("minf", |LooseFloat(first), Rest(rest): Rest<LooseFloat>| {
        extreme(first, &rest, f64::min)
    });
    library.add("ceil", |LooseFloat(number)| number.ceil());
    library.add("floor", |LooseFloat(number)| number.floor());
    library.add("round", round);

    library.add("until", |count: i64| {
        steps(0, count, if count < 0 { -1 } else { 1 })
    });
    library.add("untilStep", steps);
    library.add("seq", sequence);
}

/// A string may have a base's prefix and a fraction of zeros: `"0x10"` and `"16.0"`, but not `"16.5"`.
fn to_int(value: &Value) -> i64 {
    match value {
        Value::Int(number, _) => *number,
        Value::Bool(truth) => i64::from(*truth),
        // What amd64 gives for a float out of range; Go leaves it to the machine.
        Value::Float(number) if number.is_nan() || number.abs() >= 2f64.powi(63) => i64::MIN,
        Value::Float(number) => *number as i64,
        Value::Str(text) => {
            let text = text.lossy();
            let whole = text.rsplit_once('.').filter(|(_, fraction)| {
                !fraction.is_empty() && fraction.bytes().all(|b| b == b'0')
            });
            go::integer::parse(whole.map_or(&text, |(whole, _)| whole))
                .and_then(|number| number.try_into().ok())
                .unwrap_or(0)
        }
        _ => super::time::calendar_number(value).unwrap_or(0),
    }
}

fn to_float(value: &Value) -> f64 {
    match value {
        Value::Float(number) => *number,
        Value::Str(text) => go::float::parse(&text.lossy()).unwrap_or(0.0),
        other => to_int(other) as f64,
    }
}

/// Decimal only. A number out of range gives the nearest that fits.
pub fn parse_saturating(text: &str) -> i64 {
    text.parse()
        .unwrap_or_else(|error: std::num::ParseIntError| match error.kind() {
            std::num::IntErrorKind::PosOverflow => i64::MAX,
            std::num::IntErrorKind::NegOverflow => i64::MIN,
            _ => 0,
        })
}

fn fold(
    LooseInt(first): LooseInt,
    Rest(rest): Rest<LooseInt>,
    combine: fn(i64, i64) -> i64,
) -> Value {
    Value::int64(
        rest.into_iter()
            .fold(first, |so_far, LooseInt(next)| combine(so_far, next)),
    )
}

fn divide(
    LooseInt(dividend): LooseInt,
    LooseInt(divisor): LooseInt,
    operation: fn(i64, i64) -> i64,
) -> Result<Value> {
    if divisor == 0 {
        bail!("cannot divide by zero");
    }
    Ok(Value::int64(operation(dividend, divisor)))
}

/// The `…f` functions work in decimal, so `addf 0.1 0.2` is `0.3`.
fn in_decimal(
    first: LooseFloat,
    Rest(rest): Rest<LooseFloat>,
    combine: fn(BigDecimal, BigDecimal) -> Result<BigDecimal>,
) -> Result<f64> {
    let decimal = |LooseFloat(number)| {
        format!("{number:e}")
            .parse::<BigDecimal>()
            .map_err(|_| "cannot calculate with infinity or NaN")
    };
    let result = rest.into_iter().try_fold(decimal(first)?, |so_far, next| {
        combine(so_far, decimal(next)?)
    })?;
    let (digits, scale) = result.into_bigint_and_exponent();
    Ok(format!("{digits}e{}", -scale).parse().unwrap_or(f64::NAN))
}

fn divide_decimals(dividend: BigDecimal, divisor: BigDecimal) -> Result<BigDecimal> {
    const PLACES: i64 = 16;
    if divisor.is_zero() {
        bail!("cannot divide by zero");
    }
    Ok((dividend / divisor).with_scale_round(PLACES, RoundingMode::HalfUp))
}

/// In Go, NaN wins over all but the infinity that is sought.
fn extreme(first: f64, rest: &[LooseFloat], pick: fn(f64, f64) -> f64) -> f64 {
    let best = rest.iter().fold(first, |best, next| pick(best, next.0));
    let has_nan = first.is_nan() || rest.iter().any(|next| next.0.is_nan());
    if has_nan && best != pick(f64::INFINITY, f64::NEG_INFINITY) {
        f64::NAN
    } else {
        best
    }
}

/// Rounds up where the fraction reaches the threshold. A negative number's never does.
fn round(LooseFloat(number): LooseFloat, places: i64, Rest(threshold): Rest<f64>) -> f64 {
    let scale = 10f64.powf(places as f64);
    let scaled = number * scale;
    (if scaled.fract() >= threshold.first().copied().unwrap_or(0.5) {
        scaled.ceil()
    } else {
        scaled.floor()
    }) / scale
}

/// Empty if the step does not lead from `start` towards `stop`.
fn steps(start: i64, stop: i64, step: i64) -> Result<List> {
    let distance = i128::from(stop) - i128::from(start);
    let count = if distance.signum() * i128::from(step.signum()) > 0 {
        start.abs_diff(stop).div_ceil(step.unsigned_abs())
    } else {
        0
    };
    check_items(count as usize)?;
    let numbers =
        (0..count as i64).map(|index| Value::int(start.wrapping_add(index.wrapping_mul(step))));
    Ok(List::new(ListType::Ints, numbers.collect()))
}

/// Like the shell's `seq`, as one string.
fn sequence(Rest(bounds): Rest<i64>) -> Result<Vec<u8>> {
    let (first, step, last) = match bounds[..] {
        [last] => (1, None, last),
        [first, last] => (first, None, last),
        [first, step, last] => (first, Some(step), last),
        _ => return Ok(Vec::new()),
    };
    let direction = if last < first { -1 } else { 1 };
    crate::format::join_spaced(
        &steps(
            first,
            last.wrapping_add(direction),
            step.unwrap_or(direction),
        )?
        .items(),
    )
}
