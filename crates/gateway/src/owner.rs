//! What the owner does through the [`Gateway`] handle. It takes the same way as a message from a
//! platform, and the caller is told how it went.

use futures::FutureExt;
use tenax_core::command::Command;
use tenax_core::file::{Attachment, Document};
use tenax_core::ids::{ApprovalId, ChatKey, SessionId};
use tenax_core::inbound::{Choice, Post};
use tenax_core::transcript::Message;
use tenax_store::{Result, StoreError};

use crate::Gateway;
use crate::desk::Desk;
use crate::outbox::Outgoing;

/// Where the keys of the owner's acts are kept, beside those of the platforms' events.
const NAMESPACE: &str = "owner";

#[derive(Clone, Debug)]
pub enum Addressee {
    /// Its current session, which is created if there is none.
    Chat(ChatKey),
    Session(SessionId),
}

#[derive(Clone, Debug)]
pub enum Act {
    /// A message or a command, as if it were typed in the chat.
    Say(String),
    /// The same with files, by the paths that [`Gateway::upload`] gave.
    Show {
        text: String,
        paths: Vec<String>,
    },
    Command(Command),
    Answer(ApprovalId, Choice),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Receipt {
    /// The chat's current one, afterwards.
    pub session: SessionId,
    /// What the gateway answered at once. The chat is told too.
    pub answers: Vec<String>,
    /// The agent has something to do because of it.
    pub made_work: bool,
    /// Its key had been used, so nothing was done.
    pub is_repeat: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum ActError {
    #[error("There is no session {0}.")]
    NoSuchSession(SessionId),
    #[error("Its chat has moved on to another session. Send /resume there to go back to this one.")]
    NotCurrent,
    #[error("No platform named `{0}` is on.")]
    NotServed(String),
    /// In the words that a chat would get.
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

#[derive(Default)]
pub(crate) struct Caller {
    is_in_the_chat: bool,
    answers: Vec<Result<String, String>>,
}

impl Caller {
    /// Takes note of what is said, and keeps from the chat the refusal of what it never saw asked.
    pub fn intercepts(&mut self, outgoing: &Outgoing) -> bool {
        let answer = outgoing.as_answer();
        let is_refusal = matches!(answer, Some(Err(_)));
        self.answers.extend(answer);
        is_refusal && !self.is_in_the_chat
    }
}

impl Gateway {
    /// It is stored when this returns. Of the acts in one chat with the same `key`, only the first
    /// that is not refused has an effect.
    pub async fn act(
        &self,
        addressee: Addressee,
        act: Act,
        key: Option<String>,
    ) -> Result<Receipt, ActError> {
        let hub = &self.hub;
        let serves = |chat: &ChatKey| {
            hub.serves(chat).then_some(()).ok_or(ActError::NotServed(chat.platform().into()))
        };
        match addressee {
            Addressee::Chat(chat) => {
                serves(&chat)?;
                hub.at_chat(&chat, |desk| desk.serve_owner(act, key).boxed()).await?
            }
            Addressee::Session(id) => {
                serves(&self.records().session(id).await?.ok_or(ActError::NoSuchSession(id))?.session.chat)?;
                hub.at_session(id, |desk| desk.serve_owner(act, key).boxed()).await?
            }
        }
    }

    /// Saves a file in the session's working folder, and gives its path.
    pub async fn upload(&self, id: SessionId, file: Document) -> Result<String, ActError> {
        let chat = self.records().session(id).await?.ok_or(ActError::NoSuchSession(id))?.session.chat;
        let refused = |cause: &dyn ToString| {
            ActError::Refused(format!("The file could not be saved: {}", cause.to_string()))
        };
        let tools =
            self.hub.tools.for_session(id, &self.hub.terms(&chat).folder).map_err(|it| refused(&it))?;
        Ok(tools.save_upload(file).await.map_err(|it| refused(&it))?.display().to_string())
    }

    /// [`Act::Say`], for a caller who follows the chat and so will read any refusal there.
    pub async fn submit(&self, chat: &ChatKey, text: String) -> Result<()> {
        self.hub.at_chat(chat, |desk| desk.receive(desk.post_of(text)).boxed()).await
    }

    /// Gives the chat a fresh session without a word, unless its current one has work to finish.
    pub async fn begin_afresh(&self, chat: &ChatKey) -> Result<SessionId> {
        let begun = self.hub.at_chat(chat, |desk| {
            async {
                // A waiting goal would never wake in a session that has been left.
                if desk.session.wait().is_none() {
                    desk.begin_afresh().await?;
                }
                Ok(desk.session.id)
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
        history: Vec<Message>,
    ) -> Result<()> {
        let surroundings = self.hub.tools.surroundings().await;
        let imported = self.hub.at_chat(chat, |desk| {
            async move {
                desk.entitle(&title);
                desk.brief(surroundings, &instructions).await?;
                desk.append_all(history).await
            }
            .boxed()
        });
        imported.await
    }

    /// Deletes a session with its history and its goal. Its spending stays in the daily totals.
    /// A session that has work to do is refused.
    pub async fn delete_session(&self, id: SessionId) -> Result<(), ActError> {
        let now = self.now();
        let deleted = self.hub.store.write(move |tx| {
            async move {
                let Some(session) = tx.session(id).await? else {
                    return Ok(Err(ActError::NoSuchSession(id)));
                };
                if session.is_busy() || session.queued > 0 || session.wait().is_some() {
                    let refusal = "It is at work, or its goal is waiting. Send /stop in its chat first.";
                    return Ok(Err(ActError::Refused(refusal.into())));
                }
                tx.delete_session(&session, now).await.map(Ok)
            }
            .boxed()
        });
        deleted.await??;
        self.hub.tools.delete_session(id).await;
        self.hub.session_changes.send_replace(());
        Ok(())
    }
}

impl Desk<'_> {
    async fn serve_owner(&mut self, act: Act, key: Option<String>) -> Result<Result<Receipt, ActError>> {
        let key = key.map(|key| format!("{}\n{key}", self.session.chat));
        if let Some(key) = &key
            && self.tx.has_seen(NAMESPACE, key).await?
        {
            return Ok(Ok(Receipt {
                session: self.session.id,
                answers: Vec::new(),
                made_work: false,
                is_repeat: true,
            }));
        }
        if !self.session.is_current {
            return Ok(Err(ActError::NotCurrent));
        }

        let (queued, needed_worker) = (self.session.queued, self.session.needs_worker());
        self.caller = Some(Caller {
            is_in_the_chat: matches!(act, Act::Say(_) | Act::Show { .. }),
            ..Caller::default()
        });
        match act {
            Act::Say(text) => self.receive(self.post_of(text)).await?,
            Act::Show { text, paths } => {
                let files = paths.into_iter().map(Attachment::at_path).collect();
                self.receive(Post { files, ..self.post_of(text) }).await?;
            }
            Act::Command(command) => self.obey(command, &self.post_of(String::new())).await?,
            Act::Answer(approval, choice) => self.press(approval, choice).await?,
        }
        let answers = match self.caller.take().unwrap_or_default().answers.into_iter().collect() {
            Ok(answers) => answers,
            Err(refusal) => return Ok(Err(ActError::Refused(refusal))),
        };
        if let Some(key) = &key {
            self.tx.first_sight(NAMESPACE, key, self.now).await?;
        }
        let made_work = self.session.queued > queued || (self.session.needs_worker() && !needed_worker);
        Ok(Ok(Receipt { session: self.session.id, answers, made_work, is_repeat: false }))
    }
}
