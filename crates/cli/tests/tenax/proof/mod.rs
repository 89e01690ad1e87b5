//! The promises, held against the binary on a bad day. `docs/reliability.md` has the long runs.
//!
//! A `crowd` of people writes through Telegram, and a `model` has tools called. The `ledger` of
//! each chat checks every message that arrives there against all that came before.

mod broken_start;
mod crash;
mod crowd;
mod failover;
#[cfg(target_os = "linux")]
mod full_disk;
mod ledger;
mod model;
#[cfg(target_os = "linux")]
mod soak;
mod work;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}
