//! The keys of the terminal's chats. A chat's address is the folder that it works in.

use std::fmt::Display;

use tenax_core::ids::ChatKey;
use tenax_core::terms::{Terms, Workspace};

const PLATFORM: &str = tenax_core::ids::TERMINAL;
/// The address of the chat in the default workspace. Any other address is an absolute path.
const WORKSPACE: &str = "workspace";

pub fn chat_in_workspace() -> ChatKey {
    ChatKey::new(PLATFORM, WORKSPACE)
}

/// Returns the chat that works in the folder at an absolute path.
pub fn chat_in_folder(path: impl Display) -> ChatKey {
    ChatKey::new(PLATFORM, path)
}

/// Returns the terms of a terminal's chat, or `None` for any other chat.
pub fn terms(chat: &ChatKey) -> Option<Terms> {
    let workspace = match (chat.platform(), chat.address()) {
        (PLATFORM, WORKSPACE) => Workspace::Shared,
        (PLATFORM, path) => Workspace::At(path.into()),
        _ => return None,
    };
    Some(Terms { workspace, ..Terms::default() })
}
