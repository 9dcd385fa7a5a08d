//! `@ytt:math`.

use std::f64::consts::{E, PI};

use starlark::Value;

use super::Module;

type Unary = fn(f64) -> f64;
type Binary = fn(f64, f64) -> f64;

const UNARY: [(&str, Unary); 19] = [
    ("fabs", f64::abs),
    ("round", f64::round),
    ("exp", f64::exp),
    ("sqrt", f64::sqrt),
    ("gamma", libm::tgamma),
    ("sin", libm::sin),
    ("cos", libm::cos),
    ("tan", libm::tan),
    ("asin", libm::asin),
    ("acos", libm::acos),
    ("atan", libm::atan),
    ("sinh", libm::sinh),
    ("cosh", libm::cosh),
    ("tanh", libm::tanh),
    ("asinh", libm::asinh),
    ("acosh", libm::acosh),
    ("atanh", libm::atanh),
    ("degrees", |angle| 360.0 * angle / (2.0 * PI)),
    ("radians", |angle| 2.0 * PI * angle / 360.0),
];
const BINARY: [(&str, Binary); 6] = [
    ("copysign", f64::copysign),
    ("mod", libm::fmod),
    ("pow", power),
    ("remainder", libm::remainder),
    ("atan2", libm::atan2),
    ("hypot", libm::hypot),
];

pub fn module() -> Module {
    let mut module = Module::new("math")
        .with_value("e", E.into())
        .with_value("pi", PI.into())
        .with("log", |_, args| {
            let ([number], [base]) = args.split()?;
            let base = base.map_or(Ok(E), |base| base.as_float())?;
            Ok((libm::log(number.as_float()?) / libm::log(base)).into())
        });
    for (name, round) in [("ceil", f64::ceil as Unary), ("floor", f64::floor)] {
        module = module.with(name, move |_, args| {
            let [number] = &args.exactly()?;
            if let Value::Float(number) = number {
                Value::Float(round(*number))
            } else {
                number.clone()
            }
            .truncated()
        });
    }
    for (name, function) in UNARY {
        module = module.with_unary(name, move |number| number.as_float().map(function));
    }
    for (name, function) in BINARY {
        module = module.with_positional(name, move |_, args| {
            args.exactly()
                .and_then(|[a, b]| Ok(function(a.as_float()?, b.as_float()?).into()))
        });
    }
    module
}

/// Go multiplies for a whole exponent, which rounds otherwise than `pow` does.
fn power(base: f64, exponent: f64) -> f64 {
    if exponent.fract() == 0.0 && exponent.abs() < 256.0 {
        base.powi(exponent as i32)
    } else {
        libm::pow(base, exponent)
    }
}
