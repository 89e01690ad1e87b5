//! The paths in git's index.
//!
//! Only the names are parsed. `gix-index` also decodes the cached trees, by a recursion that a crafted
//! index can make overflow the stack.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::GitDirs;
use crate::name::Name;

/// The largest index that is read, and the most that its paths may add up to.
const MAX_SIZE: usize = 256_000_000;

/// The bytes of file metadata that start each entry.
const STAT_SIZE: usize = 40;
const EXTENDED_FLAG: u16 = 0x4000;
const LENGTH_MASK: u16 = 0x0fff;

/// The tracked paths below a folder, relative to it and sorted.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Tracked(Vec<Name>);

impl Tracked {
    /// `prefix` is the folder's path from the top of the working tree.
    pub fn read(git: &GitDirs, prefix: &Path) -> Self {
        let read = |name: &str| {
            let bytes = git.own.read(name, MAX_SIZE as u64)?;
            // Object ids are SHA-1 or SHA-256, and only the right length gives consistent entries.
            parse(&bytes, 20).or_else(|| parse(&bytes, 32))
        };
        let Index { mut paths, shared } = read("index").unwrap_or_default();
        paths.extend(shared.and_then(|name| read(&name)).unwrap_or_default().paths);
        if !prefix.as_os_str().is_empty() {
            paths = paths.iter().filter_map(|path| path.strip_prefix(prefix).ok()).map(Name::new).collect();
        }
        paths.sort();
        paths.dedup();
        Self(paths)
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.0.binary_search_by(|it| it.as_os_str().cmp(path.as_os_str())).is_ok()
    }

    pub fn has_any_in(&self, folder: &Path) -> bool {
        let prefix = [folder.as_os_str().as_bytes(), b"/"].concat();
        let first = self.0.partition_point(|it| it.as_bytes() < prefix.as_slice());
        self.0.get(first).is_some_and(|it| it.as_bytes().starts_with(&prefix))
    }
}

#[derive(Default)]
struct Index {
    paths: Vec<Name>,
    /// The file with the rest of the entries, if the index is split.
    shared: Option<String>,
}

fn parse(bytes: &[u8], id_size: usize) -> Option<Index> {
    let mut rest = bytes.strip_prefix(b"DIRC")?;
    let version = take_u32(&mut rest).filter(|version| (2..=4).contains(version))?;
    let (mut paths, mut path, mut total) = (Vec::new(), Vec::new(), 0);
    for _ in 0..take_u32(&mut rest)? {
        let at_entry = rest.len();
        rest.split_off(..STAT_SIZE + id_size)?;
        let flags = u16::from_be_bytes(rest.split_off(..2)?.try_into().ok()?);
        if flags & EXTENDED_FLAG != 0 {
            rest.split_off(..2)?;
        }
        // Version 4 writes a path as an edit of the one before. The others pad entries to 8 bytes.
        let kept = if version == 4 { path.len().checked_sub(take_varint(&mut rest)?)? } else { 0 };
        path.truncate(kept);
        path.extend_from_slice(rest.split_off(..rest.iter().position(|byte| *byte == 0)?)?);
        rest.split_off(..if version == 4 { 1 } else { 8 - (at_entry - rest.len()) % 8 })?;
        total += path.len();
        if total > MAX_SIZE || path.len().min(LENGTH_MASK.into()) != usize::from(flags & LENGTH_MASK) {
            return None;
        }
        paths.push(Name::from_bytes(path.as_slice()));
    }
    Some(Index { paths, shared: shared_index(rest, id_size) })
}

fn shared_index(mut extensions: &[u8], id_size: usize) -> Option<String> {
    loop {
        let signature = extensions.split_off(..4)?;
        let size = take_u32(&mut extensions)?;
        let data = extensions.split_off(..size as usize)?;
        if signature == b"link" {
            let id: String = data.get(..id_size)?.iter().map(|byte| format!("{byte:02x}")).collect();
            return Some(format!("sharedindex.{id}"));
        }
    }
}

fn take_u32(bytes: &mut &[u8]) -> Option<u32> {
    Some(u32::from_be_bytes(bytes.split_off(..4)?.try_into().ok()?))
}

/// Reads seven bits from each byte. A set top bit adds one, and means that another byte follows.
fn take_varint(bytes: &mut &[u8]) -> Option<usize> {
    let mut value = 0_usize;
    loop {
        let byte = *bytes.split_off_first()?;
        value = value.checked_add(usize::from(byte & 0x7f))?;
        if byte & 0x80 == 0 {
            return Some(value);
        }
        value = value.checked_add(1)?.checked_mul(128)?;
    }
}
