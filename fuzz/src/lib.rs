//! What the targets share: ways into the parsers that take more than one call, and `pump`, which
//! makes long inputs from short ones.

pub mod judge;
pub mod platform;
pub mod pump;
pub mod stream;

use tokio::runtime::{Builder, Runtime};

fn block_on<T>(future: impl Future<Output = T>) -> T {
    thread_local! {
        static RUNTIME: Runtime = Builder::new_current_thread().enable_time().build().expect("a runtime starts");
    }
    RUNTIME.with(|runtime| runtime.block_on(future))
}

/// The input's first bytes, which choose among a target's settings, and the rest.
pub fn settings<const N: usize>(input: &[u8]) -> Option<([usize; N], &[u8])> {
    let (settings, rest) = input.split_first_chunk::<N>()?;
    Some((settings.map(usize::from), rest))
}
