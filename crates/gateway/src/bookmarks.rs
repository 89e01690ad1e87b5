//! Finding a chat again, for a surface whose clients can't name their chats.

use futures::FutureExt;
use tenax_core::ids::ChatKey;
use tenax_store::Result;

use crate::Gateway;

/// They are cursors, kept beside those of the platforms.
pub(crate) const NAMESPACE: &str = "owner";

impl Gateway {
    /// Leaves `chat` to be found once by `mark`.
    pub async fn set_bookmark(&self, mark: String, chat: &ChatKey) -> Result<()> {
        let chat = chat.to_string();
        self.hub.store.write(|tx| async move { tx.set_cursor(NAMESPACE, &mark, &chat).await }.boxed()).await
    }

    /// A chat whose session has been deleted is not found.
    pub async fn take_bookmark(&self, mark: String) -> Result<Option<ChatKey>> {
        let chat =
            self.hub.store.write(|tx| async move { tx.take_cursor(NAMESPACE, &mark).await }.boxed()).await?;
        let Some(chat) = chat.and_then(|chat| chat.try_into().ok()) else { return Ok(None) };
        Ok(self.session(&chat).await?.map(|session| session.chat))
    }
}
