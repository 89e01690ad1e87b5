//! The terminal's connection to a running daemon. It outlasts the daemon's restart.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use eventsource_stream::Event;
use futures::StreamExt;
use futures::stream::BoxStream;
use reqwest::StatusCode;
use serde_json::json;
use tenax_config::Installation;
use tenax_core::ids::{ApprovalId, ChatKey};
use tenax_core::outbound::{Progress, Update};
use tenax_http::api::{ChatEvent, GoalState, Receipt, Session};
use tenax_terminal::{Connection, ConnectionError, Standing};
use tokio::sync::{Mutex, mpsc};
use tokio_util::task::AbortOnDropHandle;

use crate::daemon::{ApiFailure, Daemon};

const RECONNECT_EVERY: Duration = Duration::from_millis(250);
const RECONNECTS: u32 = 240;

pub struct Remote {
    chat: RemoteChat,
    updates: Mutex<mpsc::UnboundedReceiver<Update>>,
    _relay: AbortOnDropHandle<()>,
}

/// A chat on the daemon. It looks the daemon up for each call, because a restart may change its address.
#[derive(Clone)]
struct RemoteChat {
    installation: Arc<Installation>,
    key: String,
}

impl Remote {
    pub async fn open(installation: &Installation, chat: &ChatKey) -> Result<Self> {
        let chat = RemoteChat { installation: Arc::new(installation.clone()), key: chat.to_string() };
        let events = chat.follow("").await?;
        let (sender, updates) = mpsc::unbounded_channel();
        let relay = tokio::spawn(chat.clone().relay(events, sender));
        Ok(Self { chat, updates: Mutex::new(updates), _relay: AbortOnDropHandle::new(relay) })
    }

    /// Returns the request for approval that the chat waits on, if there is one.
    pub async fn open_request(&self) -> Result<Option<ApprovalId>> {
        match self.chat.session().await {
            Ok(session) => Ok(session.approval.map(|approval| ApprovalId(approval.id))),
            // Nothing has been said in the chat yet.
            Err(error)
                if error.downcast_ref().is_some_and(|it: &ApiFailure| it.status == StatusCode::NOT_FOUND) =>
            {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}

impl RemoteChat {
    async fn daemon(&self) -> Result<Daemon> {
        Daemon::require(&self.installation).await
    }

    async fn session(&self) -> Result<Session> {
        self.daemon().await?.get(&["chats", &self.key], &[]).await
    }

    async fn follow(&self, after: &str) -> Result<BoxStream<'static, Event>> {
        self.daemon().await?.events(&["chats", &self.key, "events"], after).await
    }

    async fn follow_again(&self, after: &str) -> Option<BoxStream<'static, Event>> {
        for _ in 0..RECONNECTS {
            tokio::time::sleep(RECONNECT_EVERY).await;
            if let Ok(events) = self.follow(after).await {
                return Some(events);
            }
        }
        None
    }

    async fn relay(self, mut events: BoxStream<'static, Event>, updates: mpsc::UnboundedSender<Update>) {
        let mut cursor = String::new();
        loop {
            while let Some(Event { id, data, .. }) = events.next().await {
                cursor = id;
                if let Ok(event) = serde_json::from_str::<ChatEvent>(&data) {
                    updates.send(event.into()).ok();
                }
            }
            updates.send(Update::Progress(Progress::Discarded)).ok();
            let Some(reconnected) = self.follow_again(&cursor).await else { return };
            events = reconnected;
        }
    }
}

#[async_trait]
impl Connection for Remote {
    async fn send(&self, text: String) -> Result<bool, ConnectionError> {
        let (daemon, path) = (self.chat.daemon().await?, ["chats", &self.chat.key, "messages"]);
        match daemon.post::<Receipt>(&path, json!({ "text": text })).await {
            // The chat is told of a conflict, so the terminal will show it anyway.
            Err(error)
                if error.downcast_ref().is_none_or(|it: &ApiFailure| it.status != StatusCode::CONFLICT) =>
            {
                Err(error.into())
            }
            ended => Ok(ended.is_ok()),
        }
    }

    async fn next(&self) -> Option<Update> {
        self.updates.lock().await.recv().await
    }

    async fn goal(&self) -> Result<Standing, ConnectionError> {
        Ok(match self.chat.session().await?.goal.map(|goal| goal.state) {
            Some(GoalState::Active | GoalState::Waiting) => Standing::UnderWay,
            Some(GoalState::Achieved) => Standing::Achieved,
            Some(GoalState::Paused | GoalState::Blocked) | None => Standing::Stopped,
        })
    }
}
