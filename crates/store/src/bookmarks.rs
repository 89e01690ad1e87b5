//! The marks by which a surface finds a chat again, when its clients can't name their chats.

use futures::FutureExt;
use tenax_core::ids::ChatKey;

use crate::query::{execute, fetch, to_chat};
use crate::{Result, Store, Tx};

/// The most bookmarks deleted in one transaction.
const AT_ONCE: u64 = 100;

pub async fn set(tx: &mut Tx, mark: &str, chat: &ChatKey) -> Result<()> {
    execute!(
        tx,
        "INSERT INTO bookmarks (mark, chat) VALUES ($1, $2) ON CONFLICT (mark) DO UPDATE SET chat = excluded.chat",
        mark,
        chat,
    );
    Ok(())
}

/// Deletes a bookmark, and returns its chat.
pub async fn take(tx: &mut Tx, mark: &str) -> Result<Option<ChatKey>> {
    let mut rows: Vec<(String,)> = fetch!(tx, "DELETE FROM bookmarks WHERE mark = $1 RETURNING chat", mark);
    rows.pop().map(|(chat,)| to_chat(chat)).transpose()
}

/// Deletes the bookmarks whose chats have no session.
pub async fn prune(store: &Store) -> Result<()> {
    let mut after = String::new();
    loop {
        let marks: Vec<(String,)> = fetch!(
            store,
            "SELECT mark FROM bookmarks b WHERE mark > $1
             AND NOT EXISTS (SELECT 1 FROM sessions WHERE chat = b.chat AND left_at IS NULL)
             ORDER BY mark LIMIT $2",
            after.as_str(),
            AT_ONCE,
        );
        let Some((last,)) = marks.last() else { return Ok(()) };
        after = last.clone();
        store.write(|tx| delete(tx, marks).boxed()).await?;
    }
}

async fn delete(tx: &mut Tx, marks: Vec<(String,)>) -> Result<()> {
    for (mark,) in &marks {
        execute!(tx, "DELETE FROM bookmarks WHERE mark = $1", mark.as_str());
    }
    Ok(())
}
