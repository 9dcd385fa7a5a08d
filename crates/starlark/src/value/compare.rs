//! Equality and order.

use std::cmp::Ordering;
use std::rc::Rc;

use base::{Result, bail};

use super::Value;

/// ytt's own limit, which also ends a comparison of values that hold themselves.
pub(super) const MAX_DEPTH: usize = 10;

impl Value {
    pub fn equals(&self, other: &Self) -> Result<bool> {
        self.equals_at(other, 1)
    }

    fn equals_at(&self, other: &Self, depth: usize) -> Result<bool> {
        if depth > MAX_DEPTH {
            bail!("values that nest more than {MAX_DEPTH} deep cannot be compared");
        }
        Ok(match (self, other) {
            (Self::Str(a), Self::Str(b)) => a == b,
            (Self::None, Self::None) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::List(a), Self::List(b)) | (Self::Tuple(a), Self::Tuple(b)) => {
                a.read().len() == b.read().len()
                    && first_difference(&a.read(), &b.read(), depth)?.is_none()
            }
            (Self::Dict(a), Self::Dict(b)) | (Self::Set(a), Self::Set(b)) => {
                let (a, b) = (a.read(), b.read());
                a.iter()
                    .try_fold(a.len() == b.len(), |so_far, (key, value)| {
                        match b.get(key) {
                            Some(other) if so_far => value.equals_at(other, depth + 1),
                            _ => Ok(false),
                        }
                    })?
            }
            (Self::Range(a), Self::Range(b)) => {
                a.count == b.count && (0..a.count.min(2)).all(|index| a.nth(index) == b.nth(index))
            }
            (Self::Function(a), Self::Function(b)) => Rc::ptr_eq(a, b),
            (Self::Builtin(a), Self::Builtin(b)) => Rc::ptr_eq(a, b),
            (Self::Object(a), Self::Object(b)) if !a.is_comparable() && !b.is_comparable() => {
                bail!("a {} cannot be compared", a.type_name())
            }
            (Self::Object(a), Self::Object(b)) => Rc::ptr_eq(a, b),
            _ => order_numbers(self, other) == Some(Some(Ordering::Equal)),
        })
    }

    /// `None` if one is NaN.
    pub fn order(&self, other: &Self) -> Result<Option<Ordering>> {
        match (self, other) {
            (Self::Str(a), Self::Str(b)) => Ok(Some(a.cmp(b))),
            (Self::Bool(a), Self::Bool(b)) => Ok(Some(a.cmp(b))),
            (Self::None, Self::None) => Ok(Some(Ordering::Equal)),
            (Self::List(a), Self::List(b)) | (Self::Tuple(a), Self::Tuple(b)) => {
                let (a, b) = (a.read(), b.read());
                first_difference(&a, &b, 1)?
                    .map_or(Ok(Some(a.len().cmp(&b.len()))), |at| a[at].order(&b[at]))
            }
            _ => Ok(order_numbers(self, other).ok_or_else(|| {
                format!(
                    "cannot order {} and {}",
                    self.type_name(),
                    other.type_name()
                )
            })?),
        }
    }
}

fn first_difference(a: &[Value], b: &[Value], depth: usize) -> Result<Option<usize>> {
    let differs = |(at, (a, b)): (usize, (&Value, _))| {
        a.equals_at(b, depth + 1)
            .map(|same| (!same).then_some(at))
            .transpose()
    };
    a.iter().zip(b).enumerate().find_map(differs).transpose()
}

/// `None` if one is not a number. An int and a float are compared exactly.
fn order_numbers(a: &Value, b: &Value) -> Option<Option<Ordering>> {
    Some(match (a, b) {
        (Value::Int(a), Value::Int(b)) => Some(a.cmp(b)),
        (Value::Float(a), Value::Float(b)) => a.partial_cmp(b),
        (Value::Int(_) | Value::Big(_), Value::Float(_)) => {
            order_numbers(b, a)?.map(Ordering::reverse)
        }
        (Value::Float(float), Value::Int(_) | Value::Big(_)) => match a.truncated() {
            Ok(whole) => float
                .fract()
                .partial_cmp(&0.0)
                .map(|fraction| whole.to_big().cmp(&b.to_big()).then(fraction)),
            Err(_) => float.partial_cmp(&0.0),
        },
        (Value::Int(_) | Value::Big(_), Value::Int(_) | Value::Big(_)) => {
            Some(a.to_big().cmp(&b.to_big()))
        }
        _ => return None,
    })
}
