//! Long texts from short ones, which a fuzzer changes much more easily.

/// What stands between two of these is repeated.
const MARK: char = '§';

/// `pattern`, with about `bytes` of repeats. One without a mark is repeated whole.
pub fn pump(pattern: &str, bytes: usize) -> String {
    let parts: Vec<&str> =
        if pattern.contains(MARK) { pattern.split(MARK).collect() } else { vec!["", pattern] };
    let repeated_bytes: usize = parts.iter().skip(1).step_by(2).map(|part| part.len()).sum();
    let times = bytes.checked_div(repeated_bytes).unwrap_or(0).max(1);
    parts.iter().zip([1, times].into_iter().cycle()).map(|(part, times)| part.repeat(times)).collect()
}
