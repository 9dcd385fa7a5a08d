//! Looks at many bytes at a time. A test must have no branches, `|` for `||`, for the compiler to do that.

const WIDTH: usize = 16;

/// How many bytes come before the first that passes the test: all, if none does.
#[inline(always)]
pub fn length_before(bytes: &[u8], stops: impl Fn(u8) -> bool) -> usize {
    let (chunks, tail) = bytes.as_chunks::<WIDTH>();
    for (index, chunk) in chunks.iter().enumerate() {
        let found =
            u128::from_le_bytes(std::array::from_fn(
                |at| if stops(chunk[at]) { 0xff } else { 0 },
            ));
        if found != 0 {
            return index * WIDTH + found.trailing_zeros() as usize / 8;
        }
    }
    chunks.len() * WIDTH + tail.iter().take_while(|&&byte| !stops(byte)).count()
}

/// Whether a line break may start with this byte. YAML 1.1 also counts U+0085, U+2028 and U+2029.
#[inline(always)]
pub fn may_start_break(byte: u8) -> bool {
    (byte == b'\n') | (byte == b'\r') | (byte == 0xc2) | (byte == 0xe2)
}

#[inline(always)]
pub const fn is_printable_ascii(byte: u8) -> bool {
    byte.wrapping_sub(b' ') <= b'~' - b' '
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_stop_is_found_wherever_it_stands() {
        for length in 0..3 * WIDTH {
            let text = [vec![b'a'; length], vec![b'!'; 5]].concat();
            assert_eq!(length_before(&text, |byte| byte == b'!'), length);
            assert_eq!(length_before(&text, |byte| byte == b'?'), length + 5);
        }
    }
}
