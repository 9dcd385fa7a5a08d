//! `math` and `math/bits`. Some functions work on decimals and others on 64-bit floats, as in CUE.

use bigdecimal::{BigDecimal, RoundingMode};
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};

use super::call::{Builtin, Call, Outcome, function, validator};
use crate::eval::Res;
use crate::value::{Kinds, number};

pub const CONSTANTS: &str = "
E: 2.71828182845904523536028747135266249775724709369995957496696763
Pi: 3.14159265358979323846264338327950288419716939937510582097494459
Phi: 1.61803398874989484820458683436563811772030917980576286213544861
Sqrt2: 1.41421356237309504880168872420969807856967187537694807317667974
SqrtE: 1.64872127070012814684865078781416357165377610071014801157507931
SqrtPi: 1.77245385090551602729816748334114518279754945612238712821380779
SqrtPhi: 1.27201964951406896425242246173749149171560804184009624861664038
Ln2: 0.693147180559945309417232121458176568075500134360255254120680009
Log2E: 1.442695040888963407359924681001892137426645954152985934135449408
Ln10: 2.3025850929940456840179914546843642076011014886287729760333278
Log10E: 0.43429448190325182765112891891660508229439700580366656611445378
MaxExp: 2147483647, MinExp: -2147483648, MaxPrec: 4294967295, MaxBase: 62, Below: -1, Exact: 0, Above: 1
ToNearestEven: 0, ToNearestAway: 1, ToZero: 2, AwayFromZero: 3, ToNegativeInf: 4, ToPositiveInf: 5";

pub static MATH: &[Builtin] = &[
    function("Floor", 1, |c| rounded(c, RoundingMode::Floor)),
    function("Ceil", 1, |c| rounded(c, RoundingMode::Ceiling)),
    function("Trunc", 1, |c| rounded(c, RoundingMode::Down)),
    function("Round", 1, |c| rounded(c, RoundingMode::HalfUp)),
    function("RoundToEven", 1, |c| rounded(c, RoundingMode::HalfEven)),
    function("Abs", 1, |c| c.give(c.decimal(0)?.abs())),
    function("Dim", 2, |c| {
        c.give(number::round(c.decimal(0)? - c.decimal(1)?).max(BigDecimal::zero()))
    }),
    function("Copysign", 2, |c| {
        c.give(if c.decimal(1)?.is_negative() {
            -c.decimal(0)?.abs()
        } else {
            c.decimal(0)?.abs()
        })
    }),
    validator("Signbit", 1, Kinds::NUMBER, |c| {
        c.give(c.decimal(0)?.is_negative())
    }),
    validator("MultipleOf", 2, Kinds::NUMBER, |c| {
        let divisor = c.need(
            Some(c.decimal(1)?).filter(|divisor| !divisor.is_zero()),
            "division by zero",
        )?;
        c.give((c.decimal(0)? % divisor).is_zero())
    }),
    function("Pow", 2, |c| power(c, c.decimal(0)?, c.decimal(1)?)),
    function("Pow10", 1, |c| power(c, 10.into(), c.int(0)?.into())),
    function("Exp2", 1, |c| power(c, 2.into(), c.decimal(0)?)),
    function("Exp", 1, |c| {
        c.give(number::round(exponential(c, &c.decimal(0)?)?))
    }),
    function("Cbrt", 1, |c| {
        c.give(number::round(c.decimal(0)?.cbrt()).normalized())
    }),
    function("Log", 1, |c| {
        c.give(number::round(logarithm(c, &c.decimal(0)?)?))
    }),
    function("Log2", 1, |c| {
        c.give(number::divide(
            &logarithm(c, &c.decimal(0)?)?,
            &logarithm(c, &2.into())?,
        ))
    }),
    function("Log10", 1, |c| {
        c.give(number::divide(
            &logarithm(c, &c.decimal(0)?)?,
            &logarithm(c, &10.into())?,
        ))
    }),
    function("Sqrt", 1, |c| float(c, c.float(0)?.sqrt())),
    function("Mod", 2, |c| float(c, c.float(0)? % c.float(1)?)),
    function("Remainder", 2, |c| {
        float(c, libm::remainder(c.float(0)?, c.float(1)?))
    }),
    function("Hypot", 2, |c| {
        float(c, libm::hypot(c.float(0)?, c.float(1)?))
    }),
    function("Sin", 1, |c| float(c, libm::sin(c.float(0)?))),
    function("Cos", 1, |c| float(c, libm::cos(c.float(0)?))),
    function("Tan", 1, |c| float(c, libm::tan(c.float(0)?))),
    function("Asin", 1, |c| float(c, libm::asin(c.float(0)?))),
    function("Acos", 1, |c| float(c, libm::acos(c.float(0)?))),
    function("Atan", 1, |c| float(c, libm::atan(c.float(0)?))),
    function("Atan2", 2, |c| {
        float(c, libm::atan2(c.float(0)?, c.float(1)?))
    }),
    function("Sinh", 1, |c| float(c, libm::sinh(c.float(0)?))),
    function("Cosh", 1, |c| float(c, libm::cosh(c.float(0)?))),
    function("Tanh", 1, |c| float(c, libm::tanh(c.float(0)?))),
    function("Asinh", 1, |c| float(c, libm::asinh(c.float(0)?))),
    function("Acosh", 1, |c| float(c, libm::acosh(c.float(0)?))),
    function("Atanh", 1, |c| float(c, libm::atanh(c.float(0)?))),
    function("Erf", 1, |c| float(c, libm::erf(c.float(0)?))),
    function("Erfc", 1, |c| float(c, libm::erfc(c.float(0)?))),
    function("Expm1", 1, |c| float(c, libm::expm1(c.float(0)?))),
    function("Log1p", 1, |c| float(c, libm::log1p(c.float(0)?))),
    function("J0", 1, |c| float(c, libm::j0(c.float(0)?))),
    function("J1", 1, |c| float(c, libm::j1(c.float(0)?))),
    function("Y0", 1, |c| float(c, libm::y0(c.float(0)?))),
    function("Y1", 1, |c| float(c, libm::y1(c.float(0)?))),
    function("Gamma", 1, |c| float(c, libm::tgamma(c.float(0)?))),
    function("Ldexp", 2, |c| {
        float(
            c,
            libm::ldexp(c.float(0)?, c.int(1)?.clamp(-5000, 5000) as i32),
        )
    }),
    function("Ilogb", 1, |c| c.give(i64::from(libm::ilogb(c.float(0)?)))),
    function("Logb", 1, |c| {
        float(
            c,
            c.need(Some(c.float(0)?).filter(|x| *x != 0.0), OUT_OF_RANGE)
                .map(libm::ilogb)?
                .into(),
        )
    }),
    function("Jacobi", 2, jacobi),
];

pub static BITS: &[Builtin] = &[
    function("Lsh", 2, |c| c.give(c.integer(0)? << bit(c)?)),
    function("Rsh", 2, |c| c.give(c.integer(0)? >> bit(c)?)),
    function("And", 2, |c| c.give(c.integer(0)? & c.integer(1)?)),
    function("Or", 2, |c| c.give(c.integer(0)? | c.integer(1)?)),
    function("Xor", 2, |c| c.give(c.integer(0)? ^ c.integer(1)?)),
    function("Clear", 2, |c| c.give(c.integer(0)? & !c.integer(1)?)),
    function("At", 2, |c| c.give(usize::from(c.integer(0)?.bit(bit(c)?)))),
    function("Set", 3, |c| {
        let mut whole = c.integer(0)?;
        whole.set_bit(
            bit(c)?,
            c.need(
                Some(c.int(2)?).filter(|bit| matches!(bit, 0 | 1)),
                "a bit is 0 or 1",
            )? == 1,
        );
        c.give(whole)
    }),
    function("OnesCount", 1, |c| {
        c.give(c.integer(0)?.magnitude().count_ones() as usize)
    }),
    function("Len", 1, |c| c.give(c.integer(0)?.bits() as usize)),
];

const OUT_OF_RANGE: &str = "the number is out of range";
/// Digits to spare, so that the rounded result is right.
const WORKING_DIGITS: u64 = 60;

fn bit<'a>(c: &Call<'a, '_>) -> Res<'a, u64> {
    c.need(
        Some(c.count(1)? as u64).filter(|bit| *bit <= 100_000),
        OUT_OF_RANGE,
    )
}

fn rounded<'a>(c: &Call<'a, '_>, mode: RoundingMode) -> Outcome<'a> {
    c.give(c.decimal(0)?.with_scale_round(0, mode))
}

pub fn float<'a>(c: &Call<'a, '_>, result: f64) -> Outcome<'a> {
    let exact: BigDecimal = c.need(
        format!("{result:e}").parse().ok(),
        "the result is not a finite number",
    )?;
    c.give(number::from_decimal(c.ev.store, &exact, false))
}

/// The Jacobi symbol, by quadratic reciprocity.
fn jacobi<'a>(c: &Call<'a, '_>) -> Outcome<'a> {
    let (top, bottom) = (
        c.integer(0)?,
        c.need(
            Some(c.integer(1)?).filter(|odd| odd.bit(0)),
            "the second number must be odd",
        )?,
    );
    let mut is_negative = top.is_negative() && bottom.is_negative();
    let mut bottom = bottom.abs();
    let mut top = (top % &bottom + &bottom) % &bottom;
    while let Some(twos) = top.trailing_zeros() {
        let _level = c.ev.enter(c.pos)?;
        top >>= twos;
        is_negative ^=
            (twos % 2 == 1 && bottom.bit(1) != bottom.bit(2)) ^ (top.bit(1) && bottom.bit(1));
        (top, bottom) = (bottom % &top, top);
    }
    c.give(i64::from(bottom == 1.into()) * if is_negative { -1 } else { 1 })
}

fn power<'a>(c: &Call<'a, '_>, base: BigDecimal, exponent: BigDecimal) -> Outcome<'a> {
    if base.is_zero() && !exponent.is_positive() {
        return Err(c.fail("zero has only positive powers"));
    }
    let Some(times) = exponent.abs().to_u32().filter(|_| exponent.is_integer()) else {
        let result = if base.is_zero() {
            base
        } else {
            exponential(c, &(logarithm(c, &base)? * exponent))?
        };
        return c.give(number::round(result));
    };
    let (digits, scale) = base.as_bigint_and_scale();
    c.need(
        ((base.digits() + scale.unsigned_abs()) * u64::from(times) <= 100_000).then_some(()),
        OUT_OF_RANGE,
    )?;
    match BigDecimal::new(BigInt::pow(&digits, times), scale * i64::from(times)) {
        result if !exponent.is_negative() => c.give(number::round(result)),
        result => c.give(number::divide(&1.into(), &result)),
    }
}

/// Taylor's series converges quickly on the argument over 2^24, which is then squared 24 times.
fn exponential<'a>(c: &Call<'a, '_>, exponent: &BigDecimal) -> Res<'a, BigDecimal> {
    c.need((exponent.abs() < 20_000).then_some(()), OUT_OF_RANGE)?;
    let small: BigDecimal = exponent / (1i32 << 24);
    let series = (1..20).rev().fold(BigDecimal::from(1), |rest, term: i32| {
        (rest * &small / term + BigDecimal::from(1)).with_prec(WORKING_DIGITS)
    });
    Ok((0..24).fold(series, |result, _| {
        result.square().with_prec(WORKING_DIGITS)
    }))
}

/// Halley's method, which triples the right digits in each step.
fn logarithm<'a>(c: &Call<'a, '_>, of: &BigDecimal) -> Res<'a, BigDecimal> {
    let first = of
        .to_f64()
        .and_then(|near| BigDecimal::try_from(near.ln()).ok());
    (0..2).try_fold(
        c.need(first, "the number must be above zero")?,
        |guess, _| {
            let power = exponential(c, &guess)?;
            Ok((guess + (of - &power).double() / (of + &power)).with_prec(WORKING_DIGITS))
        },
    )
}
