//! The bounds of what the agent remembers about a person, all of which is sent with every model call.

pub const MOST_ENTRIES: usize = 50;
pub const ENTRY_CHARS: usize = 300;
/// Whose memory the terminal, the API and the dashboard have.
pub const OWNER: &str = "owner";

/// Whose memory a user's private chats have. It is stored, so its form is fixed.
pub fn person_key(platform: &str, user_id: &str) -> String {
    format!("{platform}:{user_id}")
}
