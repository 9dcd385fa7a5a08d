//! Arithmetic, comparison and membership.

use std::cmp::Ordering;

use base::{Result, bail, check_bytes, check_items};
use bstr::ByteSlice;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{ToPrimitive, Zero};

use crate::Value;
use crate::syntax::ast::{OPERATORS, Operator};

/// Squaring in a loop would otherwise outlast any timeout.
const MAX_INT_BITS: u64 = 1 << 20;

pub fn unary(sign: &str, operand: &Value) -> Result<Value> {
    Ok(match (sign, operand, operand.to_big()) {
        ("+", Value::Int(_) | Value::Big(_) | Value::Float(_), _) => operand.clone(),
        ("-", Value::Float(number), _) => Value::Float(-number),
        ("-", _, Some(number)) => (-number).into(),
        ("~", _, Some(number)) => (!number).into(),
        _ => bail!("cannot apply `{sign}` to {}", operand.type_name()),
    })
}

pub fn binary(operator: Operator, left: &Value, right: &Value) -> Result<Value> {
    use {Operator as Op, Value as V};
    let holds = |test: fn(Ordering) -> bool| Ok(left.order(right)?.is_some_and(test).into());
    let result = match (operator, left, right) {
        (Op::Equal | Op::NotEqual, ..) => {
            Some((left.equals(right)? == (operator == Op::Equal)).into())
        }
        (Op::In | Op::NotIn, ..) => Some((contains(right, left)? == (operator == Op::In)).into()),
        (Op::Less, ..) => return holds(Ordering::is_lt),
        (Op::AtMost, ..) => return holds(Ordering::is_le),
        (Op::Greater, ..) => return holds(Ordering::is_gt),
        (Op::AtLeast, ..) => return holds(Ordering::is_ge),
        (Op::Add, V::Int(a), V::Int(b)) => Some((i128::from(*a) + i128::from(*b)).into()),
        (Op::Subtract, V::Int(a), V::Int(b)) => Some((i128::from(*a) - i128::from(*b)).into()),
        (Op::Add, V::Str(a), V::Str(b)) => {
            check_bytes(a.len() + b.len()).map(|()| Some([&a[..], b].concat().into()))?
        }
        (Op::Add, V::List(a), V::List(b)) | (Op::Add, V::Tuple(a), V::Tuple(b)) => {
            check_items(a.read().len() + b.read().len())?;
            Some(like(left, [&a.read()[..], &b.read()].concat()))
        }
        (Op::Multiply, V::Int(count), sequence @ (V::Str(_) | V::List(_) | V::Tuple(_)))
        | (Op::Multiply, sequence @ (V::Str(_) | V::List(_) | V::Tuple(_)), V::Int(count)) => {
            Some(repeat(sequence, *count)?)
        }
        (Op::Modulo, V::Str(pattern), _) => {
            Some(crate::library::interpolate(pattern, right)?.into())
        }
        (Op::BitOr | Op::BitAnd | Op::BitXor, V::Set(a), V::Set(b)) => {
            let in_both = |value: &Value| {
                a.get(value).is_ok_and(|found| found.is_some())
                    && b.get(value).is_ok_and(|found| found.is_some())
            };
            // An intersection has the order of the smaller set.
            let is_swapped = operator == Op::BitAnd && left.length() > right.length();
            let (first, second) = if is_swapped {
                (right, left)
            } else {
                (left, right)
            };
            let all = first.elements()?.into_iter().chain(second.elements()?);
            let kept = all.filter(|value| {
                operator == Op::BitOr || in_both(value) == (operator == Op::BitAnd)
            });
            Some(crate::library::set_of(kept)?)
        }
        _ if let (Some(a), Some(b), false) =
            (left.to_big(), right.to_big(), operator == Op::Divide) =>
        {
            Some(integers(operator, a, b)?.into())
        }
        _ if let (Ok(a), Ok(b)) = (left.as_float(), right.as_float()) => {
            floats(operator, a, b)?.map(V::Float)
        }
        _ => None,
    };
    result.ok_or_else(|| {
        let spelling = OPERATORS
            .iter()
            .find(|(_, known, _)| *known == operator)
            .map_or("", |found| found.0);
        let error = base::Diagnostic::new(format!(
            "cannot compute {} {spelling} {}",
            left.type_name(),
            right.type_name()
        ));
        error.with_optional_help(
            (operator == Op::Add && left.as_str().or(right.as_str()).is_ok())
                .then(|| "convert with `str()`".into()),
        )
    })
}

fn like(sequence: &Value, items: Vec<Value>) -> Value {
    if matches!(sequence, Value::List(_)) {
        Value::list(items)
    } else {
        Value::tuple(items)
    }
}

fn repeat(sequence: &Value, count: i64) -> Result<Value> {
    let count = count.max(0) as usize;
    let size = sequence.length().unwrap_or(0).saturating_mul(count);
    if let Value::Str(text) = sequence {
        return Ok(check_bytes(size).map(|()| text.repeat(count).into())?);
    }
    check_items(size)?;
    Ok(like(
        sequence,
        sequence
            .elements()?
            .into_iter()
            .cycle()
            .take(size)
            .collect(),
    ))
}

fn contains(container: &Value, wanted: &Value) -> Result<bool> {
    match container {
        Value::Str(text) => Ok(text.contains_str(wanted.as_str()?)),
        Value::List(list) | Value::Tuple(list) => list
            .read()
            .iter()
            .try_fold(false, |found, item| Ok(found || item.equals(wanted)?)),
        Value::Dict(dict) => Ok(dict.get(wanted).is_ok_and(|found| found.is_some())),
        Value::Set(set) => Ok(set.get(wanted)?.is_some()),
        Value::Range(steps) => {
            let distance =
                wanted.truncated()?.as_i128().unwrap_or(i128::MAX / 2) - i128::from(steps.start);
            let (index, remainder) = distance.div_rem(&steps.step.into());
            Ok(remainder == 0 && (0..steps.count as i128).contains(&index))
        }
        Value::Object(object) if let Some(found) = object.get(wanted) => {
            Ok(found.is_ok_and(|found| found.is_some()))
        }
        other => Err(other.expected("something to look in")),
    }
}

fn integers(operator: Operator, a: BigInt, b: BigInt) -> Result<BigInt> {
    let shift = |most| {
        b.to_u32()
            .filter(|bits| *bits < most)
            .ok_or("the shift count is negative or too large")
    };
    Ok(match operator {
        Operator::FloorDivide | Operator::Modulo if b.is_zero() => bail!("cannot divide by zero"),
        Operator::Multiply if a.bits() + b.bits() > MAX_INT_BITS => {
            bail!("the int would have more than {MAX_INT_BITS} bits")
        }
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::FloorDivide => a.div_floor(&b),
        Operator::Modulo => a.mod_floor(&b),
        Operator::BitOr => a | b,
        Operator::BitAnd => a & b,
        Operator::BitXor => a ^ b,
        Operator::ShiftLeft => a << shift(512)?,
        _ => a >> shift(u32::MAX)?,
    })
}

/// Unlike that of ints, a float's remainder has the sign of the dividend.
fn floats(operator: Operator, a: f64, b: f64) -> Result<Option<f64>> {
    Ok(Some(match operator {
        Operator::Divide | Operator::FloorDivide | Operator::Modulo if b == 0.0 => {
            bail!("cannot divide by zero")
        }
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide => a / b,
        Operator::FloorDivide => (a / b).floor(),
        Operator::Modulo => a % b,
        _ => return Ok(None),
    }))
}
