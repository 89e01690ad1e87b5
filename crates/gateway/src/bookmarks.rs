//! Finding a chat again, for a surface whose clients can't name their chats.

use futures::FutureExt;
use tenax_core::ids::ChatKey;
use tenax_store::Result;

use crate::Gateway;
use crate::hub::Hub;

/// They are cursors, kept beside those of the platforms.
const NAMESPACE: &str = "owner";

impl Gateway {
    /// Leaves `chat` to be found once by `mark`.
    pub async fn set_bookmark(&self, mark: String, chat: &ChatKey) -> Result<()> {
        let chat = chat.to_string();
        self.hub.store.write(|tx| async move { tx.set_cursor(NAMESPACE, &mark, &chat).await }.boxed()).await
    }

    /// A chat whose session has been deleted is not found.
    pub async fn take_bookmark(&self, mark: String) -> Result<Option<ChatKey>> {
        match self.hub.remove_bookmark(mark).await? {
            Some(chat) => self.hub.living_chat(chat).await,
            None => Ok(None),
        }
    }
}

impl Hub {
    /// Each conversation leaves one behind, which would outlast its session.
    pub(crate) async fn forget_stray_bookmarks(&self) -> Result<()> {
        for (mark, chat) in self.store.cursors(NAMESPACE).await? {
            if self.living_chat(chat).await?.is_none() {
                self.remove_bookmark(mark).await?;
            }
        }
        Ok(())
    }

    async fn remove_bookmark(&self, mark: String) -> Result<Option<String>> {
        self.store.write(|tx| async move { tx.take_cursor(NAMESPACE, &mark).await }.boxed()).await
    }

    async fn living_chat(&self, chat: String) -> Result<Option<ChatKey>> {
        let Ok(chat) = chat.try_into() else { return Ok(None) };
        Ok(self.store.current_session(&chat).await?.map(|session| session.chat))
    }
}
