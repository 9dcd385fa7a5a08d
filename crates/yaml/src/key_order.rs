//! The order in which go-yaml writes a map's keys: `a2` before `a10`, and `_` before `A`.

use std::cmp::Ordering;

use go::unicode::{is_digit, is_letter};

use crate::Preset;

impl Preset {
    /// An insertion sort, because the order is not transitive for some mixes of digits and letters,
    /// and the standard sorts may panic on that. Keys in byte order are nearly sorted already, unless many are numbered.
    pub fn sort_keys<T>(&self, entries: &mut [T], key: impl Fn(&T) -> &str) {
        const MANY: usize = 1024;
        if entries.len() > MANY {
            entries.sort_by_cached_key(|entry| with_padded_numbers(key(entry)));
        }
        for next in 1..entries.len() {
            let goes_after = |entry: &T| self.compare_keys(key(entry), key(&entries[next])).is_le();
            if !goes_after(&entries[next - 1]) {
                let place = entries[..next].partition_point(goes_after);
                entries[place..=next].rotate_right(1);
            }
        }
    }

    pub fn compare_keys(&self, a: &str, b: &str) -> Ordering {
        if let (Some(left), Some(right)) = (a.bytes().next(), b.bytes().next())
            && left != right
            && left.is_ascii_alphabetic() & right.is_ascii_alphabetic()
        {
            return left.cmp(&right);
        }
        let Some(((at, left), right)) = a
            .char_indices()
            .zip(b.chars())
            .find(|((_, left), right)| left != right)
        else {
            return a.len().cmp(&b.len());
        };
        let mut digits_before = a[..at]
            .chars()
            .rev()
            .take_while(|&c| is_digit(c))
            .peekable();
        match (is_letter(left), is_letter(right)) {
            (true, true) => left.cmp(&right),
            (false, false) => {
                let inside_number =
                    (left == '0' || right == '0') && digits_before.any(|digit| digit != '0');
                let number = |rest: &str| {
                    let digits = rest.chars().take_while(|&c| is_digit(c));
                    digits.fold((i64::from(inside_number), 0), |(sum, length), digit| {
                        (
                            sum.wrapping_mul(10).wrapping_add(digit as i64 - '0' as i64),
                            length + 1,
                        )
                    })
                };
                (number(&a[at..]), left).cmp(&(number(&b[at..]), right))
            }
            (left, right) if self.letters_end_numbers && digits_before.peek().is_some() => {
                right.cmp(&left)
            }
            (left, right) => left.cmp(&right),
        }
    }
}

/// The byte order of these texts is close to go-yaml's order of the keys.
fn with_padded_numbers(key: &str) -> Vec<u8> {
    const DIGITS: usize = 19;
    let mut padded = Vec::with_capacity(key.len() + DIGITS);
    for run in key
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit())
    {
        if run[0].is_ascii_digit() {
            padded.extend(std::iter::repeat_n(b'0', DIGITS.saturating_sub(run.len())));
        }
        padded.extend(run);
    }
    padded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thousands_of_numbered_keys_are_in_the_order_of_their_numbers() {
        let numbered = |prefix| (1..=1500).map(move |number| format!("{prefix}{number}"));
        let expected: Vec<_> = numbered("_")
            .chain(numbered("A"))
            .chain(numbered("a"))
            .collect();
        let mut keys = expected.clone();
        keys.sort();
        Preset::KUBERNETES.sort_keys(&mut keys, |key| key);
        assert_eq!(keys, expected);
    }
}
