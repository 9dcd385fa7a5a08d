//! Joins the shares of a key that was split among key groups.

use zeroize::Zeroizing;

use crate::keys::Secret;

/// A share's last byte is its x. Each other byte is the y of one polynomial over GF(256), whose value
/// at 0 is a byte of the key.
pub fn join(shares: &[Secret]) -> Option<Secret> {
    let points: Vec<_> = shares
        .iter()
        .map(|share| share.split_last())
        .collect::<Option<_>>()?;
    let mut key = Zeroizing::new(vec![0; points.first()?.1.len()]);
    for (x, ys) in &points {
        let others = points
            .iter()
            .map(|(other, _)| **other)
            .filter(|other| other != *x);
        let weight = others.fold(1, |weight, other| {
            multiply(weight, multiply(other, inverse(other ^ *x)))
        });
        key.iter_mut()
            .zip(*ys)
            .for_each(|(byte, &y)| *byte ^= multiply(y, weight));
    }
    Some(key)
}

/// Modulo x⁸ + x⁴ + x³ + x + 1, and without a branch on the values.
fn multiply(a: u8, b: u8) -> u8 {
    (0..8).rev().fold(0, |sum: u8, bit| {
        (sum << 1) ^ ((sum >> 7) * 0x1b) ^ (((b >> bit) & 1) * a)
    })
}

/// The 255th power is 1.
fn inverse(a: u8) -> u8 {
    (0..254).fold(1, |power, _| multiply(power, a))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_two_points_of_a_line_give_its_start() {
        // y = 0x2a + 0x57·x. The products are the examples of FIPS 197, section 4.2.
        let [a, b, c] = [(0x83, 0xc1), (0x13, 0xfe), (0x02, 0xae)]
            .map(|(x, y)| Zeroizing::new(vec![0x2a ^ y, x]));
        assert_eq!(*join(&[a, b.clone()]).unwrap(), [0x2a]);
        assert_eq!(*join(&[c, b]).unwrap(), [0x2a]);
    }
}
