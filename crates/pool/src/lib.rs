//! An allocator for a process that lives a few milliseconds, and the only `unsafe` code.
//!
//! General allocators prepare for a long life, and a render ends before that pays; docs/performance.md has the figures.
//! Here small blocks of all sizes are cut one after another from a fixed region, so few pages are touched. A freed block
//! waits on a list of the freeing thread for the next request of its size.
//!
//! Nothing is merged or handed back, not even when a thread ends. The region's size bounds that waste: once it is used
//! up, a request that no list can serve goes to the system's allocator, as large ones always do.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};

pub const REGION_BYTES: usize = 64 << 20;
/// What a thread takes from the region at a time.
const CHUNK_BYTES: usize = 64 << 10;
const LARGEST_BLOCK: usize = 4 << 10;
/// Every block's size and address is a multiple of this.
const GRAIN: usize = 16;
const CLASSES: usize = Class::of(LARGEST_BLOCK).index + 1;

#[repr(align(4096))]
struct Region(#[expect(dead_code, reason = "reached only through pointers")] [u8; REGION_BYTES]);

static mut REGION: MaybeUninit<Region> = MaybeUninit::uninit();
static CLAIMED_BYTES: AtomicUsize = AtomicUsize::new(0);

/// What only one thread may hand out.
struct Stock {
    /// The block of each class that was freed last. It starts with a pointer to the one before, or null.
    freed: [Cell<*mut u8>; CLASSES],
    /// The uncut rest of the thread's chunk, as offsets into the region.
    start: Cell<usize>,
    end: Cell<usize>,
}

// With no destructor, it is there until the thread's last moment.
thread_local! {
    static STOCK: Stock = const {
        Stock { freed: [const { Cell::new(ptr::null_mut()) }; CLASSES], start: Cell::new(0), end: Cell::new(0) }
    };
}

/// A size of block. There are eight from each power of two to the next.
#[derive(Clone, Copy, PartialEq)]
struct Class {
    index: usize,
    bytes: usize,
}

impl Class {
    /// The smallest that holds `bytes`, which is not zero.
    const fn of(bytes: usize) -> Self {
        let last_grain = (bytes - 1) / GRAIN;
        let coarseness = (last_grain | 8).ilog2() as usize - 3;
        let step = last_grain >> coarseness;
        Self {
            index: step + 8 * coarseness,
            bytes: ((step + 1) << coarseness) * GRAIN,
        }
    }
}

impl Stock {
    fn take(&self, class: Class) -> Option<*mut u8> {
        let block = self.freed[class.index].get();
        if !block.is_null() {
            // SAFETY: `give_back` wrote the link, and nobody has owned the block since.
            self.freed[class.index].set(unsafe { block.cast::<*mut u8>().read() });
            return Some(block);
        }
        if self.end.get() - self.start.get() < class.bytes {
            self.claim_chunk()?;
        }
        Some(region().wrapping_add(self.start.replace(self.start.get() + class.bytes)))
    }

    /// # Safety
    /// The caller owns `block`, which is in the region and of this class.
    unsafe fn give_back(&self, block: *mut u8, class: Class) {
        // Callers' pointers may be good for fewer bytes than the next owner will use.
        let block = region().with_addr(block.addr());
        // SAFETY: a grain has the room and the alignment for a pointer.
        unsafe {
            block
                .cast::<*mut u8>()
                .write(self.freed[class.index].replace(block))
        }
    }

    #[cold]
    fn claim_chunk(&self) -> Option<()> {
        let claim = |claimed| (claimed < REGION_BYTES).then_some(claimed + CHUNK_BYTES);
        let start = CLAIMED_BYTES
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, claim)
            .ok()?;
        if self.end.replace(start + CHUNK_BYTES) != start {
            self.start.set(start);
        }
        // One call costs less than a fault for each page.
        #[cfg(all(target_os = "linux", not(miri)))]
        // SAFETY: the chunk lies in the region, and this advice changes no byte.
        let _only_costs_time = unsafe {
            rustix::mm::madvise(
                region().add(start).cast(),
                CHUNK_BYTES,
                rustix::mm::Advice::LinuxPopulateWrite,
            )
        };
        Some(())
    }
}

fn region() -> *mut u8 {
    (&raw mut REGION).cast()
}

fn is_in_region(block: *mut u8) -> bool {
    block.addr().wrapping_sub(region().addr()) < REGION_BYTES
}

fn is_small(layout: Layout) -> bool {
    layout.size() <= LARGEST_BLOCK && layout.align() <= GRAIN
}

/// Its methods are never inlined, since the optimiser may assume that a new block shares no byte with a freed one.
pub struct Pool;

// SAFETY: each chunk is claimed once, and cut into blocks that do not overlap. A block is with one owner or on one list, and
// keeps its class. All memory outside the region is the system's, and goes back there with its layout.
unsafe impl GlobalAlloc for Pool {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let block = is_small(layout)
            .then(|| STOCK.with(|stock| stock.take(Class::of(layout.size()))))
            .flatten();
        // SAFETY: the caller's promises are passed on.
        block.unwrap_or_else(|| unsafe { System.alloc(layout) })
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller owns the block, and got it with this layout.
        unsafe {
            if is_in_region(block) {
                STOCK.with(|stock| stock.give_back(block, Class::of(layout.size())));
            } else {
                System.dealloc(block, layout);
            }
        }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as for `dealloc`. The caller promises that the new size makes a layout, and both blocks hold what is copied.
        unsafe {
            if !is_in_region(block) {
                return System.realloc(block, layout, size);
            } else if Class::of(size) == Class::of(layout.size()) {
                return region().with_addr(block.addr());
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_has_one_size_which_wastes_little() {
        let mut sizes = [None; CLASSES];
        for wanted in 1..=LARGEST_BLOCK {
            let Class { index, bytes } = Class::of(wanted);
            assert!(
                bytes.is_multiple_of(GRAIN)
                    && (wanted..wanted + GRAIN.max(wanted / 8 + 1)).contains(&bytes)
            );
            assert_eq!(*sizes[index].get_or_insert(bytes), bytes);
        }
    }

    #[test]
    fn a_freed_block_is_used_again() {
        let layout = Layout::new::<[u8; 100]>();
        // SAFETY: the layout has a size, and the block is freed once.
        unsafe {
            let block = Pool.alloc(layout);
            Pool.dealloc(block, layout);
            assert!(is_in_region(block) && Pool.alloc(layout) == block);
        }
    }
}
