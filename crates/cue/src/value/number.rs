//! Decimal numbers. Literals are exact, and each operation rounds to 34 digits, as CUE's do.
//!
//! A number keeps its trailing zeros, because they are printed: `1.50 * 2` is `3.00`.

use std::num::NonZeroU64;

use bigdecimal::{BigDecimal, RoundingMode};
use num_bigint::BigInt;
use num_traits::{Euclid, Num, Signed, ToPrimitive, Zero};

use super::{Atom, Kinds};
use crate::store::Store;
use crate::syntax::ast::Op;

pub const PRECISION: u64 = 34;
const MAX_EXPONENT: i64 = 100_000;

/// A number as CUE's syntax has it, without a sign.
pub fn literal<'a>(store: &Store<'a>, text: &'a str) -> Option<Atom<'a>> {
    if let Some(whole) = text
        .parse()
        .ok()
        .filter(|_| !text.starts_with('0') || text == "0")
    {
        return Some(Atom::Int(whole));
    } else if text.ends_with('_') || text.contains("__") {
        return None;
    }
    let digits = text.replace('_', "");
    for (prefix, radix) in [("0x", 16), ("0X", 16), ("0o", 8), ("0b", 2)] {
        if let Some(digits) = digits.strip_prefix(prefix) {
            return Some(from_integer(
                store,
                &BigInt::from_str_radix(digits, radix).ok()?,
            ));
        }
    }
    let (factor, unit) = digits
        .strip_suffix('i')
        .map_or((1000, &*digits), |unit| (1024, unit));
    if let Some(power) = "KMGTP".chars().position(|letter| unit.ends_with(letter)) {
        let exact =
            parse(&unit[..unit.len() - 1])? * BigDecimal::from(i64::pow(factor, power as u32 + 1));
        return exact
            .is_integer()
            .then(|| from_integer(store, &whole_part(&exact)));
    } else if digits.contains(['.', 'e', 'E']) {
        return float(store.text(&digits));
    }
    Some(from_integer(
        store,
        &digits.parse().ok().filter(|_| !digits.starts_with('0'))?,
    ))
}

/// The float keeps its spelling.
pub fn float(text: &str) -> Option<Atom<'_>> {
    parse(text).map(|_| Atom::Float(text))
}

fn parse(text: &str) -> Option<BigDecimal> {
    text.parse().ok().filter(is_in_range)
}

pub fn is_in_range(exact: &BigDecimal) -> bool {
    exact.fractional_digit_count().unsigned_abs() <= MAX_EXPONENT as u64
}

pub fn decimal(atom: Atom) -> Option<BigDecimal> {
    match atom {
        Atom::Int(whole) => Some(whole.into()),
        Atom::BigInt(text) | Atom::Float(text) => parse(text),
        _ => None,
    }
}

pub fn whole_part(exact: &BigDecimal) -> BigInt {
    exact.with_scale(0).into_bigint_and_scale().0
}

pub fn from_integer<'a>(store: &Store<'a>, whole: &BigInt) -> Atom<'a> {
    whole
        .to_i64()
        .map_or_else(|| Atom::BigInt(store.text(&whole.to_string())), Atom::Int)
}

pub fn from_decimal<'a>(store: &Store<'a>, exact: &BigDecimal, is_int: bool) -> Atom<'a> {
    match exact.to_i64() {
        Some(whole) if is_int => Atom::Int(whole),
        _ if is_int => Atom::BigInt(store.text(&spell(exact))),
        _ => Atom::Float(store.text(&spell(exact))),
    }
}

/// The scientific string of the General Decimal Arithmetic.
pub fn spell(exact: &BigDecimal) -> String {
    let (coefficient, scale) = exact.as_bigint_and_scale();
    let (sign, digits) = (
        if exact.is_negative() { "-" } else { "" },
        coefficient.magnitude().to_string(),
    );
    let exponent = digits.len() as i64 - 1 - scale;
    if scale < 0 || exponent < -6 {
        let point = if digits.len() > 1 { "." } else { "" };
        return format!("{sign}{}{point}{}E{exponent:+}", &digits[..1], &digits[1..]);
    }
    let padded = "0".repeat((scale as usize + 1).saturating_sub(digits.len())) + &digits;
    let (whole, fraction) = padded.split_at(padded.len() - scale as usize);
    format!(
        "{sign}{whole}{}{fraction}",
        if scale > 0 { "." } else { "" }
    )
}

pub fn round(exact: BigDecimal) -> BigDecimal {
    match NonZeroU64::new(PRECISION) {
        Some(precision) if exact.digits() > PRECISION => {
            exact.with_precision_round(precision, RoundingMode::HalfUp)
        }
        _ => exact,
    }
}

/// `+`, `-`, `*`, `/` and the four integer divisions. `None` if the operands are of the wrong kinds.
pub fn arithmetic<'a>(
    store: &Store<'a>,
    op: Op,
    a: Atom,
    b: Atom,
) -> Option<Result<Atom<'a>, &'static str>> {
    let small = match (op, a, b) {
        (Op::Add, Atom::Int(a), Atom::Int(b)) => a.checked_add(b),
        (Op::Subtract, Atom::Int(a), Atom::Int(b)) => a.checked_sub(b),
        (Op::Multiply, Atom::Int(a), Atom::Int(b)) => a.checked_mul(b),
        _ => None,
    };
    if let Some(whole) = small {
        return Some(Ok(Atom::Int(whole)));
    }
    let (is_int, a, b) = (a.kind() | b.kind() == Kinds::INT, decimal(a)?, decimal(b)?);
    let ((a_digits, a_scale), (b_digits, b_scale)) =
        (a.as_bigint_and_scale(), b.as_bigint_and_scale());
    let exact = match op {
        Op::Add => round((&a + &b).with_scale(a_scale.max(b_scale))),
        Op::Subtract => round((&a - &b).with_scale(a_scale.max(b_scale))),
        Op::Multiply => round(BigDecimal::new(&*a_digits * &*b_digits, a_scale + b_scale)),
        Op::Divide | Op::Div | Op::Mod | Op::Quo | Op::Rem if b.is_zero() => {
            return Some(Err("division by zero"));
        }
        Op::Divide => divide(&a, &b),
        Op::Div if is_int => whole_part(&a).div_euclid(&whole_part(&b)).into(),
        Op::Mod if is_int => whole_part(&a).rem_euclid(&whole_part(&b)).into(),
        Op::Quo if is_int => (whole_part(&a) / whole_part(&b)).into(),
        Op::Rem if is_int => (whole_part(&a) % whole_part(&b)).into(),
        _ => return None,
    };
    Some(match is_in_range(&exact) {
        true => Ok(from_decimal(store, &exact, is_int && op != Op::Divide)),
        false => Err("the number is out of range"),
    })
}

/// `b` is not zero.
pub fn divide(a: &BigDecimal, b: &BigDecimal) -> BigDecimal {
    if a.is_zero() {
        return BigDecimal::zero();
    }
    let shift = (PRECISION + 2 + b.digits()).saturating_sub(a.digits());
    let ((a, a_scale), (b, b_scale)) = (a.as_bigint_and_scale(), b.as_bigint_and_scale());
    let quotient = &*a * BigInt::from(10).pow(shift as u32) / &*b;
    reduce(round(BigDecimal::new(
        quotient,
        a_scale - b_scale + shift as i64,
    )))
}

/// Drops trailing zeros, but leaves one where that keeps a whole result looking like a float.
pub fn reduce(exact: BigDecimal) -> BigDecimal {
    let reduced = exact.normalized();
    let scale = reduced.fractional_digit_count();
    if scale <= 0 && exact.fractional_digit_count() > 0 {
        reduced.with_scale(scale + 1)
    } else {
        reduced
    }
}
