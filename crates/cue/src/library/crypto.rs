//! The hashes of `crypto`, and `uuid`, which is made of them.

use data_encoding::{HEXLOWER, HEXLOWER_PERMISSIVE};
use hmac::{KeyInit, Mac, SimpleHmac};
use md5::Md5;
use num_bigint::BigInt;
use sha1::Sha1;
use sha2::digest::block_api::BlockSizeUser;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512, Sha512_224, Sha512_256};

use super::call::{Builtin, Call, Outcome, function, validator};
use crate::eval::Res;
use crate::value::Kinds;

pub static MD5: &[Builtin] = &[function("Sum", 1, sum::<Md5>)];
pub static SHA1: &[Builtin] = &[function("Sum", 1, sum::<Sha1>)];
pub static SHA256: &[Builtin] = &[
    function("Sum256", 1, sum::<Sha256>),
    function("Sum224", 1, sum::<Sha224>),
];
pub static SHA512: &[Builtin] = &[
    function("Sum512", 1, sum::<Sha512>),
    function("Sum384", 1, sum::<Sha384>),
    function("Sum512_224", 1, sum::<Sha512_224>),
    function("Sum512_256", 1, sum::<Sha512_256>),
];

pub const HMAC_NAMES: &str = r#"for name in ["MD5", "SHA1", "SHA224", "SHA256", "SHA384", "SHA512", "SHA512_224", "SHA512_256"] {(name): name}"#;

pub static HMAC: &[Builtin] = &[function("Sign", 3, |c| match c.text(0)? {
    "MD5" => sign::<Md5>(c),
    "SHA1" => sign::<Sha1>(c),
    "SHA224" => sign::<Sha224>(c),
    "SHA256" => sign::<Sha256>(c),
    "SHA384" => sign::<Sha384>(c),
    "SHA512" => sign::<Sha512>(c),
    "SHA512_224" => sign::<Sha512_224>(c),
    "SHA512_256" => sign::<Sha512_256>(c),
    _ => Err(c.fail("there is no such hash")),
})];

pub const UUID_NAMES: &str = r#"
ns: {for name, digit in {DNS: 0, URL: 1, OID: 2, X500: 4} {(name): "6ba7b81\(digit)-9dad-11d1-80b4-00c04fd430c8"}}
ns: Nil: "00000000-0000-0000-0000-000000000000"
variants: {Invalid: 0, RFC4122: 1, Reserved: 2, Microsoft: 3, Future: 4}"#;

pub static UUID: &[Builtin] = &[
    validator("Valid", 1, Kinds::STRING, |c| uuid(c).and(c.give(true))),
    function("Parse", 1, |c| c.give(spell(uuid(c)?))),
    function("URN", 1, |c| {
        c.give(format!("urn:uuid:{}", spell(uuid(c)?)))
    }),
    // CUE reads the text's own bytes as the number, so `FromInt` does not undo it.
    function("ToInt", 1, |c| {
        c.give(BigInt::from_bytes_be(
            num_bigint::Sign::Plus,
            c.text(0)?.as_bytes(),
        ))
    }),
    function("FromInt", 1, |c| {
        c.give(spell(
            c.need(
                u128::try_from(c.integer(0)?).ok(),
                "the number is out of range",
            )?
            .to_be_bytes(),
        ))
    }),
    function("Version", 1, |c| c.give(usize::from(uuid(c)?[6] >> 4))),
    function("Variant", 1, |c| {
        c.give([2i64, 1, 3, 4][uuid(c)?[8].leading_ones().min(3) as usize])
    }),
    function("MD5", 2, |c| derive::<Md5>(c, 3)),
    function("SHA1", 2, |c| derive::<Sha1>(c, 5)),
];

fn sum<'a, D: Digest>(c: &Call<'a, '_>) -> Outcome<'a> {
    c.give(D::digest(c.bytes(0)?).to_vec())
}

fn sign<'a, D: Digest + BlockSizeUser>(c: &Call<'a, '_>) -> Outcome<'a> {
    let mac = SimpleHmac::<D>::new_from_slice(c.bytes(1)?).map_err(|error| c.fail(error))?;
    c.give(
        mac.chain_update(c.bytes(2)?)
            .finalize()
            .into_bytes()
            .to_vec(),
    )
}

fn uuid<'a>(c: &Call<'a, '_>) -> Res<'a, [u8; 16]> {
    let text = c.text(0)?;
    let bare = text
        .strip_prefix("urn:uuid:")
        .or(text
            .strip_prefix('{')
            .and_then(|rest| rest.strip_suffix('}')))
        .unwrap_or(text);
    let is_grouped = bare.len() == 32 || bare.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    let bytes = HEXLOWER_PERMISSIVE
        .decode(bare.replace('-', "").as_bytes())
        .ok()
        .filter(|_| is_grouped);
    c.need(
        bytes.and_then(|bytes| bytes.try_into().ok()),
        "this is not a UUID",
    )
}

fn spell(bytes: [u8; 16]) -> String {
    [0..4, 4..6, 6..8, 8..10, 10..16]
        .map(|group| HEXLOWER.encode(&bytes[group]))
        .join("-")
}

fn derive<'a, D: Digest>(c: &Call<'a, '_>, version: u8) -> Outcome<'a> {
    let hash = D::new()
        .chain_update(uuid(c)?)
        .chain_update(c.bytes(1)?)
        .finalize();
    let mut bytes: [u8; 16] = std::array::from_fn(|index| hash[index]);
    (bytes[6], bytes[8]) = (bytes[6] & 0x0f | version << 4, bytes[8] & 0x3f | 0x80);
    c.give(spell(bytes))
}
