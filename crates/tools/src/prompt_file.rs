//! Reading a file whose text goes into the system prompt.

use std::io::{self, Read};
use std::path::Path;

use crate::regular_file;

/// The most that is read of one file, in bytes, since it is sent with every model call.
const LONGEST_FILE: usize = 32 * 1024;

/// Returns the start of a text file, without a BOM and with plain line endings.
pub fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    let is_cut = regular_file::open_to_read(path)?.take(LONGEST_FILE as u64 + 1).read_to_end(&mut bytes)?
        > LONGEST_FILE;
    if bytes.contains(&0) {
        return Err(io::Error::other("it is not UTF-8 text; save it as that"));
    }
    let text = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').trim().replace("\r\n", "\n");
    Ok(if is_cut { format!("{text}\n[The rest of {} is left out.]", path.display()) } else { text })
}
