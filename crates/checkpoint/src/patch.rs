//! Writing a patch in git's format.
//!
//! The hunks come from `imara-diff`. Its own printer doesn't mark a missing final newline, which
//! `git apply` needs.

use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use imara_diff::{Algorithm, Diff, Hunk, InternedInput, Token};

use crate::diff::{DiffKind, FileDiff};

/// How many unchanged lines are shown around a change.
const CONTEXT: u32 = 3;
const LINK_MODE: &str = "120000";

/// A file or link before or after a change.
pub(crate) struct Side {
    git_mode: &'static str,
    text: String,
}

impl Side {
    pub fn file(mode: u32, text: String) -> Self {
        Self { git_mode: if mode & 0o100 == 0 { "100644" } else { "100755" }, text }
    }

    pub fn link(target: String) -> Self {
        Self { git_mode: LINK_MODE, text: target }
    }
}

pub(crate) fn write(path: &Path, old: Option<&Side>, new: Option<&Side>, kind: DiffKind) -> FileDiff {
    let mut out = FileDiff::empty(kind);
    // Git writes a swap between a file and a link as a removal and an addition.
    if old.zip(new).is_some_and(|(old, new)| (old.git_mode == LINK_MODE) != (new.git_mode == LINK_MODE)) {
        write_file(&mut out, path, old, None);
        write_file(&mut out, path, None, new);
    } else {
        write_file(&mut out, path, old, new);
    }
    out
}

fn write_file(out: &mut FileDiff, path: &Path, old: Option<&Side>, new: Option<&Side>) {
    let modes = match (old.map(|it| it.git_mode), new.map(|it| it.git_mode)) {
        (None, Some(new)) => format!("new file mode {new}\n"),
        (Some(old), None) => format!("deleted file mode {old}\n"),
        (Some(old), Some(new)) if old != new => format!("old mode {old}\nnew mode {new}\n"),
        _ => String::new(),
    };
    let [old_text, new_text] = [old, new].map(|side| side.map_or("", |it| it.text.as_str()));
    let (a, b) = (quote("a/", path), quote("b/", path));
    if !modes.is_empty() || old_text != new_text {
        out.patch += &format!("diff --git {a} {b}\n{modes}");
    }
    if old_text != new_text {
        // A tab tells `patch` where a name with spaces ends.
        let end = if a.contains(' ') { "\t" } else { "" };
        let label = |side: Option<&Side>, name| side.map_or("/dev/null".into(), |_| format!("{name}{end}"));
        out.patch += &format!("--- {}\n+++ {}\n", label(old, &a), label(new, &b));
        write_hunks(out, &InternedInput::new(old_text, new_text));
    }
}

fn write_hunks(out: &mut FileDiff, input: &InternedInput<&str>) {
    let mut diff = Diff::compute(Algorithm::Myers, input);
    diff.postprocess_lines(input);
    out.added += diff.count_additions();
    out.removed += diff.count_removals();
    let hunks: Vec<Hunk> = diff.hunks().collect();
    for group in hunks.chunk_by(|a, b| b.before.start - a.before.end <= 2 * CONTEXT) {
        let (Some(first), Some(last)) = (group.first(), group.last()) else { continue };
        let lead = CONTEXT.min(first.before.start);
        let trail = CONTEXT.min(input.before.len() as u32 - last.before.end);
        let old = first.before.start - lead..last.before.end + trail;
        let new = first.after.start - lead..last.after.end + trail;
        out.patch += &format!("@@ -{} +{} @@\n", position(&old), position(&new));
        let mut lines = |sign: char, tokens: &[Token], range: Range<u32>| {
            for token in &tokens[range.start as usize..range.end as usize] {
                let line = input.interner[*token];
                let end = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
                out.patch += &format!("{sign}{line}{end}");
            }
        };
        let mut next = old.start;
        for hunk in group {
            lines(' ', &input.before, next..hunk.before.start);
            lines('-', &input.before, hunk.before.clone());
            lines('+', &input.after, hunk.after.clone());
            next = hunk.before.end;
        }
        lines(' ', &input.before, next..old.end);
    }
}

fn position(lines: &Range<u32>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => format!("{}", lines.start + 1),
        count => format!("{},{count}", lines.start + 1),
    }
}

/// Puts a name in quotes, with octal escapes, if it could otherwise be misread.
fn quote(prefix: &str, path: &Path) -> String {
    let is_special = |c: char| c.is_control() || c == '"' || c == '\\';
    if let Some(name) = path.to_str().filter(|name| !name.contains(is_special)) {
        return format!("{prefix}{name}");
    }
    let escape = |byte: &u8| match char::from(*byte) {
        c if c.is_ascii() && !is_special(c) => c.to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{prefix}{}\"", path.as_os_str().as_bytes().iter().map(escape).collect::<String>())
}
