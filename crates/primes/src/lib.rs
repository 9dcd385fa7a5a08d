//! Finds the primes of RSA keys on all cores. That search is nearly all the time of a chart that makes a certificate.
//! It is a crate of its own so that debug builds can optimise it.
//!
//! Invariant: a prime depends on its seed alone. It is the first one after a random start, whichever thread finds it.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use base::{cores, parallel_map};
use crypto_bigint::modular::{FixedMontyForm, FixedMontyParams};
use crypto_bigint::{BoxedUint, CtAssign, Limb, NonZero, Odd, U1024, U2048, Uint, Word};
use crypto_primes::{Flavor, is_prime};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

/// How many odd numbers are sieved at once. A prime is nearly always among them.
const WINDOW: usize = 8192;
/// Sieving further costs more than the tests that it spares.
const SIEVE_LIMIT: usize = 1 << 18;
/// The product of so many small primes fits a word.
const PRIMES_A_WORD: usize = (Word::BITS / SIEVE_LIMIT.ilog2()) as usize;
/// A prime takes about thirty tests, so more threads would mostly test numbers beyond it.
const MAX_THREADS: usize = 8;

static SMALL_PRIMES: LazyLock<Vec<Word>> = LazyLock::new(|| {
    let mut is_composite = vec![false; SIEVE_LIMIT / 2];
    let mut primes = Vec::new();
    for number in (3..SIEVE_LIMIT).step_by(2) {
        if !is_composite[number / 2] {
            primes.push(number as Word);
            for half in (number.saturating_mul(number) / 2..SIEVE_LIMIT / 2).step_by(number) {
                is_composite[half] = true;
            }
        }
    }
    primes
});

/// Of an RSA key, in bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum KeySize {
    Rsa2048,
    Rsa4096,
}

/// The two primes of a key.
pub fn pair(size: KeySize, seeds: [[u8; 32]; 2]) -> Vec<BoxedUint> {
    parallel_map(&seeds, 2, |&seed| match size {
        KeySize::Rsa2048 => prime::<{ U1024::LIMBS }>(seed).into(),
        KeySize::Rsa4096 => prime::<{ U2048::LIMBS }>(seed).into(),
    })
}

/// Its two highest bits are set, so that the product of two has twice its size.
fn prime<const LIMBS: usize>(seed: [u8; 32]) -> Uint<LIMBS> {
    let mut random = StdRng::from_seed(seed);
    loop {
        let mut words = [0; LIMBS];
        random.fill(&mut words[..]);
        words[0] |= 1;
        words[LIMBS - 1] |= 0b11 << (Word::BITS - 2);
        let found = first_likely_prime(&Uint::from_words(words));
        // Fermat's test only chooses the candidate. The library's Baillie-PSW test decides.
        if let Some(found) = found.filter(|found| is_prime(Flavor::Any, found)) {
            return found;
        }
    }
}

fn first_likely_prime<const LIMBS: usize>(start: &Uint<LIMBS>) -> Option<Uint<LIMBS>> {
    let first = AtomicUsize::new(usize::MAX);
    let found = parallel_map(&sieve(start), cores().min(MAX_THREADS), |&step| {
        if step > first.load(Ordering::Relaxed) {
            return None;
        }
        let candidate = start.wrapping_add(&Uint::from_word(2 * step as Word));
        if candidate < *start || !passes_fermat_test(&candidate) {
            return None;
        }
        first.fetch_min(step, Ordering::Relaxed);
        Some(candidate)
    });
    found.into_iter().flatten().next()
}

/// The steps for which `start + 2 * step` has no small factor.
fn sieve<const LIMBS: usize>(start: &Uint<LIMBS>) -> Vec<usize> {
    let mut has_factor = [false; WINDOW];
    for primes in SMALL_PRIMES.chunks(PRIMES_A_WORD) {
        let product = NonZero::<Limb>::new_unwrap(Limb(primes.iter().product()));
        let remainder = start.rem_limb(product).0;
        for &prime in primes {
            let missing = (prime - remainder % prime) % prime;
            let step = (missing + missing % 2 * prime) / 2;
            for step in (step as usize..WINDOW).step_by(prime as usize) {
                has_factor[step] = true;
            }
        }
    }
    (0..WINDOW).filter(|&step| !has_factor[step]).collect()
}

/// Whether `2 ^ candidate` is 2. With that base a doubling takes the place of each multiplication.
fn passes_fermat_test<const LIMBS: usize>(candidate: &Uint<LIMBS>) -> bool {
    let Some(modulus) = Odd::new(*candidate).into_option() else {
        return false;
    };
    let one = FixedMontyForm::one(&FixedMontyParams::new(modulus));
    let mut power = one;
    for place in (0..Uint::<LIMBS>::BITS).rev() {
        power = power.square();
        // It is always doubled, so that the time does not tell the bits.
        let number = power.as_montgomery_mut();
        let doubled = number.double_mod(modulus.as_nz_ref());
        number.ct_assign(&doubled, candidate.bit(place));
    }
    power == one.double()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_prime_after_the_start_is_found() {
        // 2^127 - 1 is prime, and the prime before it is 2^127 - 25.
        let number = |below: u128| crypto_bigint::U128::from((1_u128 << 127) - below);
        assert_eq!(first_likely_prime(&number(25)), Some(number(25)));
        assert_eq!(first_likely_prime(&number(23)), Some(number(1)));
    }

    #[test]
    fn a_seed_gives_one_prime_of_the_full_size() {
        let found = prime::<4>([1; 32]);
        assert_eq!(found.bit_width(), 4 * Word::BITS);
        assert_eq!(found, prime::<4>([1; 32]));
        assert_ne!(found, prime::<4>([2; 32]));
    }
}
