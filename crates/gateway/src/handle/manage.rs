//! What the owner can change from outside a conversation: sessions, files and jobs.

use futures::FutureExt;
use tenax_core::author::Author;
use tenax_core::file::Document;
use tenax_core::ids::{ChatKey, JobId, SessionId};
use tenax_core::principal::Principal;
use tenax_core::transcript::{Message, Origin};
use tenax_store::{Result, bookmarks, history, jobs, pruning, sessions};

use super::act::ActError;
use super::gateway::Gateway;
use crate::refusal::Refusal;
use crate::session::{at_chat, switch};
use crate::turn::briefing::brief;
use crate::{changes, folder};

impl Gateway {
    /// Gives the chat a fresh session in its whole workspace, without a word, unless its current one has work to finish.
    pub async fn begin_afresh(&self, chat: &ChatKey) -> Result<SessionId> {
        let begun = at_chat(&self.services, chat, |tx| {
            async {
                // A waiting goal would never wake in a session that has been left.
                if tx.session().wait().is_none() {
                    switch::begin_afresh(tx).await?;
                }
                if tx.session().title.is_none() {
                    tx.folders_mut().choose(Principal::Owner, None);
                }
                Ok(tx.session().id)
            }
            .boxed()
        });
        begun.await
    }

    /// Begins a new chat's session with a conversation that was held elsewhere.
    pub async fn import(
        &self,
        chat: &ChatKey,
        title: String,
        instructions: String,
        messages: Vec<Message>,
    ) -> Result<()> {
        let surroundings = self.services.tools().surroundings().await;
        let imported = at_chat(&self.services, chat, |tx| {
            async move {
                tx.set_title(&title);
                brief(tx, surroundings, &instructions).await?;
                let (scope, now) = (tx.session().scope(), tx.now());
                for message in &messages {
                    history::append(tx.db().0, scope, message, Origin::Person, now).await?;
                }
                Ok(())
            }
            .boxed()
        });
        imported.await
    }

    /// Deletes a session with its history, its goals, its checkpoints and its private folder. Its spending stays in the daily totals.
    /// A session that has work to do is refused.
    pub async fn delete_session(&self, id: SessionId) -> Result<(), ActError> {
        self.services.recorder.wait_for_writers(id).await;
        let snapshots = changes::pruning::snapshots_of(&self.services, id).await?;
        let deleted = self.services.store.write(move |db| {
            async move {
                let Some(session) = sessions::get(db, id).await? else {
                    return Ok(Err(ActError::NoSuchSession(id)));
                };
                if session.is_busy() || session.queued > 0 || session.deadline().is_some() {
                    return Ok(Err(Refusal::SessionAtWork.into()));
                }
                pruning::delete_session(db, &session).await.map(Ok)
            }
            .boxed()
        });
        deleted.await??;
        self.services.tools().delete_session(id).await;
        self.services.session_changes.send_replace(());
        Ok(changes::pruning::forget(&self.services, snapshots).await?)
    }

    /// Saves a file in the session's working folder, and returns its path.
    pub async fn upload(&self, id: SessionId, file: Document) -> Result<String, ActError> {
        let session = self.records().session(id).await?.ok_or(ActError::NoSuchSession(id))?.session;
        let tools = folder::tools_for(&self.services, &session, &Author::default());
        let tools = tools.map_err(|cause| Refusal::FileNotSaved(cause.to_string()))?;
        let path = tools.save_upload(file).await.map_err(|cause| Refusal::FileNotSaved(cause.to_string()))?;
        Ok(path.display().to_string())
    }

    /// Leaves `chat` to be found once by `mark`, for a surface whose clients can't name their chats.
    pub async fn set_bookmark(&self, mark: String, chat: &ChatKey) -> Result<()> {
        let chat = chat.clone();
        self.services.store.write(|db| async move { bookmarks::set(db, &mark, &chat).await }.boxed()).await
    }

    /// Finds the chat that was left under `mark`, unless its session has been deleted.
    pub async fn take_bookmark(&self, mark: String) -> Result<Option<ChatKey>> {
        let chat = self.services.store.write(|db| async move { bookmarks::take(db, &mark).await }.boxed());
        let Some(chat) = chat.await? else { return Ok(None) };
        Ok(self.session(&chat).await?.map(|session| session.chat))
    }

    /// Removes a job, and returns whether there was one.
    pub async fn remove_job(&self, id: JobId) -> Result<bool> {
        self.services.store.write(move |db| jobs::remove(db, id).boxed()).await
    }
}
