//! The bounds of what the agent remembers about a person, all of which is sent with every model call.

pub const MOST_ENTRIES: usize = 50;
pub const ENTRY_CHARS: usize = 300;
