//! Random strings and numbers, all from the machine's cryptographic generator.

use base::{Result, bail, check_bytes};
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::{Call, Library, Text, Value};

pub fn register(library: &mut Library) {
    library.add("randAlphaNum", |call: &Call, length: i64| {
        characters(call, length, u8::is_ascii_alphanumeric)
    });
    library.add("randAlpha", |call: &Call, length: i64| {
        characters(call, length, u8::is_ascii_alphabetic)
    });
    library.add("randNumeric", |call: &Call, length: i64| {
        characters(call, length, u8::is_ascii_digit)
    });
    library.add("randAscii", |call: &Call, length: i64| {
        characters(call, length, |_| true)
    });
    library.add("randBytes", bytes);
    library.add("randInt", |call: &Call, least: i64, beyond: i64| {
        match least < beyond {
            true => Ok(Value::int(
                call.machine.random().random_range(least..beyond),
            )),
            false => bail!("`randInt` needs its first argument to be below its second"),
        }
    });
    library.add("shuffle", |call: &Call, text: Text| {
        let mut characters: Vec<char> = go::unicode::chars(&text).collect();
        characters.shuffle(&mut *call.machine.random());
        characters.into_iter().collect::<String>()
    });
    library.add("uuidv4", uuid);
}

fn characters(call: &Call, length: i64, is_allowed: fn(&u8) -> bool) -> Result<Vec<u8>> {
    check_bytes(length.max(0) as usize)?;
    let alphabet: Vec<u8> = (b' '..=b'~').filter(is_allowed).collect();
    let mut random = call.machine.random();
    Ok((0..length)
        .map(|_| alphabet[random.random_range(..alphabet.len())])
        .collect())
}

fn bytes(call: &Call, count: i64) -> Result<String> {
    let Ok(count) = usize::try_from(count) else {
        bail!("cannot make a negative number of bytes")
    };
    check_bytes(count)?;
    let mut bytes = vec![0; count];
    call.machine.random().fill(&mut bytes[..]);
    Ok(data_encoding::BASE64.encode(&bytes))
}

fn uuid(call: &Call) -> String {
    const FIXED_BITS: u128 = 0xf << 76 | 0b11 << 62;
    const VERSION_AND_VARIANT: u128 = 4 << 76 | 0b10 << 62;
    let hex = format!(
        "{:032x}",
        call.machine.random().random::<u128>() & !FIXED_BITS | VERSION_AND_VARIANT
    );
    [
        &hex[..8],
        &hex[8..12],
        &hex[12..16],
        &hex[16..20],
        &hex[20..],
    ]
    .join("-")
}
