//! Any bytes as a provider's answer, in each wire format.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tenax_fuzz::settings;
use tenax_fuzz::stream::{MODES, assemble};

fuzz_target!(|input: &[u8]| {
    let Some(([mode, chunk_bytes], body)) = settings(input) else { return };
    let mode = MODES[mode % MODES.len()];
    let whole = assemble(mode, body, 8192);
    assert_eq!(assemble(mode, body, 1 + chunk_bytes), whole, "chunks make no difference");

    let lines: Vec<_> = body.split(|&byte| byte == b'\n').collect();
    let with_crlf = assemble(mode, &lines.join(&b"\r\n"[..]), 8192);
    assert_eq!(with_crlf.ok(), whole.ok(), "nor does CRLF");
});
