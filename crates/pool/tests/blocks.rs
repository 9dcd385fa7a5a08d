//! Blocks keep their bytes, whatever happens to the others.
//!
//! Miri runs this with `-Zmiri-disable-stacked-borrows`. Those rules refuse the link that is written into a freed `Box`
//! while it is still a function's argument.

use std::sync::mpsc;
use std::thread;

#[global_allocator]
static ALLOCATOR: pool::Pool = pool::Pool;

const STEPS: usize = if cfg!(miri) { 300 } else { 100_000 };

/// Every byte of a block is the same, so two that overlap spoil each other.
fn check(block: &[u8], mark: u8) {
    assert!(
        block == vec![mark; block.len()],
        "a block of {} bytes has changed",
        block.len()
    );
}

/// Grows and shrinks blocks through all sizes, small and large, and passes some on.
fn churn(seed: usize, pass_on: &mpsc::Sender<(Vec<u8>, u8)>) {
    let mut blocks = vec![Vec::new(); 61];
    let mark = |slot: usize| (seed * 61 + slot) as u8;
    for step in 0..STEPS {
        let (slot, size) = (step % 61, (step * 7919 + seed) % (2 << (step % 14)));
        let block = &mut blocks[slot];
        block.resize(size, mark(slot));
        block.shrink_to_fit();
        check(block, mark(slot));
        if step % 7 == 0 {
            pass_on.send((std::mem::take(block), mark(slot))).unwrap();
        }
    }
}

fn churn_on_threads() {
    let (sender, passed) = mpsc::channel();
    thread::scope(|scope| {
        for seed in 0..3 {
            let sender = sender.clone();
            scope.spawn(move || churn(seed, &sender));
        }
        drop(sender);
        for (mut block, mark) in passed {
            block.push(mark);
            check(&block, mark);
        }
    });
}

/// One test, since the region can be used up only once in a process.
#[test]
fn blocks_keep_their_bytes_before_and_after_the_region_is_used_up() {
    churn_on_threads();
    let count = if cfg!(miri) {
        50
    } else {
        pool::REGION_BYTES / 1000
    };
    let mut filling: Vec<_> = (0..count).map(|index| vec![index as u8; 1000]).collect();
    churn_on_threads();
    for (index, block) in filling.iter_mut().enumerate() {
        block.resize(1 + index % 2000, index as u8);
        block.shrink_to_fit();
        check(block, index as u8);
    }
}

#[test]
fn a_strict_alignment_is_kept() {
    #[repr(align(256))]
    struct Strict(#[expect(dead_code, reason = "gives it a size")] u8);
    let pairs: Vec<_> = (0..40)
        .map(|_| (Box::new(0_u128), Box::new(Strict(0))))
        .collect();
    assert!(
        pairs
            .iter()
            .all(|(usual, strict)| (&raw const **usual).is_aligned()
                && (&raw const **strict).is_aligned())
    );
}
