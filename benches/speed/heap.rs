//! Heap in use, counted by the allocator itself.
#![expect(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering};

use tokenway::{Engine, Status};

use crate::work::{loaded, verdict, waiting_approval};

struct Counting;

/// Off while speed is measured.
static IS_ON: AtomicBool = AtomicBool::new(false);
static BYTES: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(bytes: isize) {
    if IS_ON.load(Ordering::Relaxed) {
        PEAK.fetch_max(BYTES.fetch_add(bytes, Ordering::Relaxed) + bytes, Ordering::Relaxed);
    }
}

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        unsafe { System.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        unsafe { System.realloc(pointer, layout, size) }
    }
}

/// The bytes that `work` leaves allocated.
pub fn growth(work: impl FnOnce()) -> isize {
    BYTES.store(0, Ordering::Relaxed);
    IS_ON.store(true, Ordering::Relaxed);
    work();
    IS_ON.store(false, Ordering::Relaxed);
    BYTES.load(Ordering::Relaxed)
}

/// The most bytes that are allocated at once during `work`, on any thread.
pub fn peak(work: impl FnOnce()) -> isize {
    PEAK.store(0, Ordering::Relaxed);
    growth(work);
    PEAK.load(Ordering::Relaxed)
}

pub fn of_a_waiting_approval() {
    const INSTANCES: isize = 20_000;
    let engine = loaded(Engine::in_memory());
    let each = growth(|| (0..INSTANCES).for_each(|_| assert_eq!(waiting_approval(&engine).status, Status::Running)))
        / INSTANCES;
    println!("heap: {each} bytes for a waiting approval (under 2,500: {})", verdict(each < 2500));
}
