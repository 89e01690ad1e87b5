//! Four times the input takes about four times as long, however it repeats itself.

#![no_main]

use std::time::Duration;

use libfuzzer_sys::fuzz_target;
use rustix::time::{ClockId, clock_gettime};
use tenax_core::command::Command;
use tenax_core::outbound::Text;
use tenax_fuzz::judge::judgement;
use tenax_fuzz::platform::Platform;
use tenax_fuzz::pump::pump;
use tenax_fuzz::settings;
use tenax_fuzz::stream::{MODES, assemble};

const SIZES: [usize; 4] = [4 << 10, 16 << 10, 64 << 10, 256 << 10];
/// Halfway between linear and quadratic.
const STEEP: u32 = 8;

fuzz_target!(|input: &[u8]| {
    let Some(([parser, variant], pattern)) = settings(input) else { return };
    let Ok(pattern) = str::from_utf8(pattern) else { return };
    let parse = |text: String| match parser % 4 {
        0 => drop(Command::parse(&text)),
        1 => drop(judgement(&text)),
        2 => drop(assemble(MODES[variant % MODES.len()], text.as_bytes(), 8192)),
        _ => drop(Platform::pick(variant).format().render(&Text::Markdown(text))),
    };
    let mut times = Vec::new();
    for size in SIZES {
        let (text, start) = (pump(pattern, size), processor_time());
        parse(text);
        times.push(processor_time() - start);
        // One steep step may be noise, or the first cut.
        if matches!(times[..], [.., before, last] if last < before * STEEP) {
            return;
        }
    }
    panic!("{SIZES:?} bytes took {times:?}");
});

/// Unlike the wall clock, it does not count what other programs do.
fn processor_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap()
}
