//! What the daemon itself costs: the real binary, with a model that answers at once. Linux only.
//!
//! `cargo bench -p tenax-cli` runs every part, and `cargo bench -p tenax-cli -- speed load` some.
//! `TENAX_BINARY` names another build to measure.

#![expect(clippy::unwrap_used, reason = "a benchmark that goes wrong should stop, as a test does")]

mod age;
mod cost;
mod load;
mod outage;
mod photos;
mod platforms;
mod rig;
mod speed;

use std::time::Duration;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let named: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_wanted = |part: &str| named.is_empty() || named.iter().any(|name| name == part);
    if is_wanted("speed") {
        speed::measure().await;
    }
    if is_wanted("age") {
        age::measure().await;
    }
    if is_wanted("load") {
        load::measure().await;
    }
    if is_wanted("outage") {
        outage::measure().await;
    }
    if is_wanted("cost") {
        cost::measure().await;
    }
    if is_wanted("photos") {
        photos::measure().await;
    }
    if is_wanted("platforms") {
        platforms::measure().await;
    }
}

fn median<T: Ord + Copy>(mut samples: Vec<T>) -> T {
    samples.sort();
    samples[samples.len() / 2]
}

fn megabytes(kilobytes: u64) -> String {
    format!("{:.1} MB", kilobytes as f64 / 1024.0)
}

fn compare(what: &str, first: Duration, second: Duration) {
    println!("  {what:32} {first:>10.2?} {second:>10.2?}  {:.2}x", second.div_duration_f64(first));
}
