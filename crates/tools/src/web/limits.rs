//! The limits that both web tools obey.

use std::time::Duration;

/// The time limit of one call.
pub const TIMEOUT: Duration = Duration::from_secs(30);
/// The most that is read of a response, in bytes.
pub const LARGEST_BODY: usize = 5 << 20;
