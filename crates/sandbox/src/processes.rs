//! What `/proc` says about processes. Where there is no `/proc`, every answer is empty.

use std::collections::HashSet;
use std::fs;

/// Lists all the processes below `root`, parents first.
pub fn descendants(root: u32) -> Vec<u32> {
    let (mut found, mut seen, mut done) = (children(root), HashSet::new(), 0);
    while let Some(&process) = found.get(done) {
        // A process is listed again if it gets a new parent during the walk.
        if seen.insert(process) {
            found.extend(children(process));
            done += 1;
        } else {
            found.swap_remove(done);
        }
    }
    found
}

fn children(process: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let lists: Vec<_> =
        threads.flat_map(|thread| fs::read_to_string(thread.path().join("children"))).collect();
    lists.iter().flat_map(|list| list.split_ascii_whitespace()).flat_map(str::parse).collect()
}

/// Lists `process`, its parent, and so on.
#[cfg(target_os = "linux")]
pub fn with_ancestors(process: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(process), |&child| field(&read(child, "status"), "PPid")?.try_into().ok())
}

/// Returns the text of one of a process's files, which is empty if the process is gone.
pub fn read(process: u32, file: &str) -> String {
    // A process's name need not be UTF-8.
    String::from_utf8_lossy(&fs::read(format!("/proc/{process}/{file}")).unwrap_or_default()).into_owned()
}

/// Returns the number on the line `name: number` of `text`.
pub fn field(text: &str, name: &str) -> Option<u64> {
    let value = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
    value.split_ascii_whitespace().next()?.parse().ok()
}
