//! The settings of glibc's allocator, whose defaults spend memory to gain speed on many busy threads.

use libc::{M_ARENA_MAX, M_MMAP_THRESHOLD, M_TRIM_THRESHOLD, c_int, mallopt};

/// A freed block of this many bytes or more goes back to the system. By default glibc raises this limit to the largest
/// block that it has freed. After checkpoints of one 8 MB file, an idle daemon would then hold over 150 MB.
const LARGE: c_int = 1 << 20;

/// The number of heaps that threads share. By default there are up to eight for each core, and what is free in one
/// is of no use to the others.
const ARENAS: c_int = 2;

/// Makes the allocator keep little of the memory that was freed.
pub fn configure() {
    for (setting, value) in [(M_MMAP_THRESHOLD, LARGE), (M_TRIM_THRESHOLD, LARGE), (M_ARENA_MAX, ARENAS)] {
        // SAFETY: the call takes no pointers, and no other thread has started yet.
        #[expect(unsafe_code, reason = "no crate that we use wraps this call")]
        unsafe {
            mallopt(setting, value);
        }
    }
}
