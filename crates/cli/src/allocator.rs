//! The settings of glibc's allocator.

/// The size in bytes from which free memory goes back to the system.
const LARGE: libc::c_int = 1 << 20;

/// Makes the allocator give back large blocks once they are free.
///
/// By default it raises its thresholds to fit the largest block that it has seen, and then keeps that much for each
/// thread. After checkpoints of one 8 MB file, a daemon at rest would hold over 150 MB.
pub fn return_large_blocks() {
    for threshold in [libc::M_MMAP_THRESHOLD, libc::M_TRIM_THRESHOLD] {
        // SAFETY: the call takes no pointers, and no other thread has started yet.
        #[expect(unsafe_code, reason = "no crate that we use wraps this call")]
        unsafe {
            libc::mallopt(threshold, LARGE);
        }
    }
}
