//! The guard that stands before every parser of a model's Markdown.

const WIDEST_MARGIN: usize = 400;

/// Returns whether `source` must be shown as written, because the parser walks all open quotes and lists for each
/// line.
pub fn nests_too_deep(source: &str) -> bool {
    source.split(['\n', '\r']).any(|line| margin(line) > WIDEST_MARGIN)
}

/// Counts the bytes of indentation and of markers with which `line` enters quotes and list items.
fn margin(line: &str) -> usize {
    let mut rest = line;
    loop {
        rest = rest.trim_start_matches([' ', '\t', '>']);
        let after_number = rest.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(['.', ')']);
        match rest.strip_prefix(['-', '+', '*']).or(after_number) {
            Some(item) if item.starts_with([' ', '\t']) => rest = item,
            _ => return line.len() - rest.len(),
        }
    }
}

/// Puts `text` in a code block, with a fence that the text can't close.
pub fn code_block(language: &str, text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.strip_suffix('\n').unwrap_or(text))
}
