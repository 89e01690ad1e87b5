//! Describing one change for people and models.

use crate::compare::Change;
use crate::entry::{Contents, Entry, EntryKind, State};
use crate::error::Error;
use crate::patch::{self, Side};
use crate::store::Store;

/// A longer file gets no patch. It bounds the time that one diff can take.
const MAX_LINES: usize = 50_000;

/// One change as a patch, with its counts of lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileDiff {
    pub added: u32,
    pub removed: u32,
    /// A patch in git's format. It is empty unless the kind is `Text`, `Link` or `ModeOnly`.
    pub patch: String,
    pub kind: DiffKind,
}

/// What sort of change a [`FileDiff`] describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiffKind {
    Text,
    /// The contents are not UTF-8, or hold a NUL.
    Binary,
    /// The file is shown by name only.
    Ignored,
    /// The file is past the size cap, or has more than 50,000 lines.
    TooLarge,
    /// Tenax was not allowed to read the file.
    Unreadable,
    Link,
    /// Only the permissions changed. The patch is empty unless the file became or ceased to be executable.
    ModeOnly,
    Folder,
}

impl FileDiff {
    pub(crate) fn empty(kind: DiffKind) -> Self {
        Self { added: 0, removed: 0, patch: String::new(), kind }
    }
}

pub(crate) fn diff(store: &Store, change: &Change) -> Result<FileDiff, Error> {
    if change.is_ignored() {
        return Ok(FileDiff::empty(DiffKind::Ignored));
    } else if change.is_folder() {
        return Ok(FileDiff::empty(DiffKind::Folder));
    }
    let states = [&change.before, &change.after].map(|entry| entry.as_ref().map(|it| &it.state));
    if let [Some(State::File { mode: old, contents: a }), Some(State::File { mode: new, contents: b })] =
        states
        && a.same_as(b)
    {
        let [old, new] = [old, new].map(|mode| Side::file(*mode, String::new()));
        return Ok(patch::write(&change.path, Some(&old), Some(&new), DiffKind::ModeOnly));
    }
    let has_link = change.before.iter().chain(&change.after).any(|it| it.kind() == EntryKind::Link);
    let kind = if has_link { DiffKind::Link } else { DiffKind::Text };
    Ok(match (side(store, states[0])?, side(store, states[1])?) {
        (Ok(old), Ok(new)) => patch::write(&change.path, old.as_ref(), new.as_ref(), kind),
        (Err(kind), _) | (_, Err(kind)) => FileDiff::empty(kind),
    })
}

/// Loads one side of a patch. The inner error says why there can be no patch.
fn side(store: &Store, state: Option<&State>) -> Result<Result<Option<Side>, DiffKind>, Error> {
    Ok(match state {
        None | Some(State::Folder { .. }) => Ok(None),
        Some(State::Link { target }) => Ok(Some(Side::link(target.to_string_lossy().into()))),
        Some(State::File { mode, contents: Contents::Stored { hash, .. } }) => {
            match as_text(store.contents(*hash)?) {
                None => Err(DiffKind::Binary),
                Some(text) if text.lines().count() > MAX_LINES => Err(DiffKind::TooLarge),
                Some(text) => Ok(Some(Side::file(*mode, text))),
            }
        }
        Some(State::File { contents: Contents::Unreadable(_), .. }) => Err(DiffKind::Unreadable),
        Some(State::File { .. }) => Err(DiffKind::TooLarge),
    })
}

pub(crate) fn text(store: &Store, entry: &Entry) -> Result<Option<String>, Error> {
    let Some(hash) = entry.stored().filter(|_| !entry.ignored) else { return Ok(None) };
    Ok(as_text(store.contents(hash)?))
}

fn as_text(bytes: Vec<u8>) -> Option<String> {
    String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}
