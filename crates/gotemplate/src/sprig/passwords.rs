//! Password hashes, derived passwords and AES.

use aes::cipher::block_padding::{NoPadding, Pkcs7};
use aes::cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyIvInit};
use base::{Result, bail};
use hmac::{Hmac, KeyInit, Mac};
use rand::RngExt;

use crate::function::from_arg;
use crate::{Call, Library, Text};

/// Go's `uint32`, which only a number written in the template can be.
struct Counter(u32);

from_arg! {
    Counter, "a whole number written in the template", |arg| i64::from_arg(arg).filter(|_| arg.is_literal)?.try_into().ok().map(Self);
}

pub fn register(library: &mut Library) {
    library.add("bcrypt", bcrypt);
    library.add(
        "htpasswd",
        |call: &Call, user: Text, password: Text| match user.contains(&b':') {
            true => Ok(format!("invalid username: {user}")),
            false => bcrypt(call, password).map(|hash| format!("{user}:{hash}")),
        },
    );
    library.add("derivePassword", derive_password);
    library.add("encryptAES", encrypt);
    library.add("decryptAES", decrypt);
}

fn bcrypt(call: &Call, password: Text) -> Result<String> {
    const GO_DEFAULT_COST: u32 = 10;
    if password.len() > 72 {
        return Ok(
            "failed to encrypt string with bcrypt: bcrypt: password length exceeds 72 bytes".into(),
        );
    }
    let hash = bcrypt::hash_with_salt(&*password, GO_DEFAULT_COST, call.machine.random().random());
    Ok(hash
        .map_err(|error| error.to_string())?
        .format_for_version(bcrypt::Version::TwoA))
}

/// The Master Password algorithm, whose patterns and alphabets these are.
fn derive_password(
    Counter(counter): Counter,
    kind: Text,
    password: Text,
    user: Text,
    site: Text,
) -> Result<String> {
    let patterns: Vec<&str> = match &*kind {
        b"maximum" => "anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno",
        b"long" => {
            "CvcvnoCvcvCvcv CvcvCvcvnoCvcv CvcvCvcvCvcvno CvccnoCvcvCvcv CvccCvcvnoCvcv CvccCvcvCvcvno CvcvnoCvccCvcv \
             CvcvCvccnoCvcv CvcvCvccCvcvno CvcvnoCvcvCvcc CvcvCvcvnoCvcc CvcvCvcvCvccno CvccnoCvccCvcv CvccCvccnoCvcv \
             CvccCvccCvcvno CvcvnoCvccCvcc CvcvCvccnoCvcc CvcvCvccCvccno CvccnoCvcvCvcc CvccCvcvnoCvcc CvccCvcvCvccno"
        }
        b"medium" => "CvcnoCvc CvcCvcno",
        b"short" => "Cvcn",
        b"basic" => "aaanaaan aannaaan aaannaaa",
        b"pin" => "nnnn",
        _ => return Ok(format!("cannot find password template {kind}")),
    }
    .split(' ')
    .collect();
    let alphabet = |class| match class {
        'C' => "BCDFGHJKLMNPQRSTVWXYZ",
        'v' => "aeiou",
        'c' => "bcdfghjklmnpqrstvwxyz",
        'a' => "AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz",
        'n' => "0123456789",
        'o' => "@&%?,=[]_:-+*$#!'^~;()/.",
        _ => "AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz0123456789!@#$%^&*()",
    };
    let scoped = |name: &[u8]| {
        [
            b"com.lyndir.masterpassword",
            &(name.len() as u32).to_be_bytes()[..],
            name,
        ]
        .concat()
    };
    let mut key = [0; 64];
    let cost = scrypt::Params::new(15, 8, 2).map_err(|error| error.to_string())?;
    scrypt::scrypt(&password, &scoped(&user), &cost, &mut key)
        .map_err(|error| error.to_string())?;
    let mac = Hmac::<sha2::Sha256>::new(&key.into())
        .chain_update(scoped(&site))
        .chain_update(counter.to_be_bytes());
    let seed = mac.finalize().into_bytes();
    let pick = |(class, &byte): (char, &u8)| {
        char::from(alphabet(class).as_bytes()[usize::from(byte) % alphabet(class).len()])
    };
    Ok(patterns[usize::from(seed[0]) % patterns.len()]
        .chars()
        .zip(&seed[1..])
        .map(pick)
        .collect())
}

/// The password itself, cut or filled with zeros.
fn aes_key(password: &[u8]) -> [u8; 32] {
    std::array::from_fn(|index| password.get(index).copied().unwrap_or(0))
}

fn encrypt(call: &Call, password: Text, plaintext: Text) -> String {
    if plaintext.is_empty() {
        return String::new();
    }
    let iv: [u8; 16] = call.machine.random().random();
    let cipher = cbc::Encryptor::<aes::Aes256>::new(&aes_key(&password).into(), &iv.into());
    data_encoding::BASE64
        .encode(&[&iv[..], &cipher.encrypt_padded_vec::<Pkcs7>(&plaintext)].concat())
}

/// Like Sprig, this believes the last byte about the padding and checks no more.
fn decrypt(password: Text, encoded: Text) -> Result<Vec<u8>> {
    if encoded.is_empty() {
        return Ok(Vec::new());
    }
    let attempt = || {
        let bytes = go::encoding::decode_base64(&encoded).ok()?;
        let (iv, ciphertext) = bytes.split_first_chunk::<16>()?;
        let cipher = cbc::Decryptor::<aes::Aes256>::new(&aes_key(&password).into(), iv.into());
        let mut plaintext = cipher.decrypt_padded_vec::<NoPadding>(ciphertext).ok()?;
        plaintext.truncate(plaintext.len().checked_sub((*plaintext.last()?).into())?);
        Some(plaintext)
    };
    let Some(plaintext) = attempt() else {
        bail!("cannot decrypt: the password is wrong, or `encryptAES` did not make this")
    };
    Ok(plaintext)
}
