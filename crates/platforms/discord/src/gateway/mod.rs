//! Staying connected to Discord's gateway.
//!
//! A connection resumes the saved session if there is one, and Discord replays what was missed.
//! Otherwise it identifies, as the [`IdentifyLimit`] permits, and what was missed is fetched. The
//! [`Socket`] keeps the heartbeat going however long the [`Listener`] takes over an event.

mod identify_limit;
mod listener;
mod session;
mod socket;

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use futures::FutureExt;
use jiff::Timestamp;
use serde_json::json;
use serenity::all::{BotGateway, Opcode};
use tenax_adapter::TransportError::BadResponse;
use tenax_adapter::{ConnectionError, Inbox, InboxError};
use tokio::sync::mpsc;
use tokio::time::sleep;
use tracing::warn;
use url::Url;

use crate::Discord;
use crate::bot::Bot;
use crate::chats::Chats;
use crate::failure::Failure;
use crate::intake::Intake;
use crate::route::Route;
use identify_limit::{IdentifyLimit, LEAST_GAP};
use listener::Listener;
use session::Session;
use socket::{Disconnect, Socket};

const QUEUED_EVENTS: usize = 256;
/// The number of Discord's daily Identifies that are left unused, since other programs with the token draw
/// on them too.
const IDENTIFIES_IN_RESERVE: u64 = 20;
const RECONNECT_PAUSE: Duration = Duration::from_secs(1);
const MENU_RETRY: Duration = Duration::from_mins(1);

pub(crate) async fn forever(discord: &Discord, inbox: &dyn Inbox) -> Result<Infallible, ConnectionError> {
    let bot = discord.bot.get_or_try_init(|| Bot::look_up_and_log(&discord.api)).await?;
    let intake = Intake::new(discord, inbox, Chats::new(inbox, &inbox.cursors().await?), bot.user);
    let gateway = Gateway { discord, inbox, bot, intake: &intake };
    let (never, ()) = tokio::try_join!(gateway.stay_connected(), gateway.register_commands().map(Ok))?;
    Ok(never)
}

struct Gateway<'a> {
    discord: &'a Discord,
    inbox: &'a dyn Inbox,
    bot: &'a Bot,
    intake: &'a Intake<'a>,
}

impl Gateway<'_> {
    async fn stay_connected(&self) -> Result<Infallible, ConnectionError> {
        loop {
            let Err(end) = self.connection().await;
            match end {
                Disconnect::Moved => {}
                Disconnect::Expired => Session::forget(self.inbox).await?,
                Disconnect::Broken(cause) => return Err(ConnectionError::Transient(cause)),
                Disconnect::Refused(cause) => return Err(ConnectionError::Fatal(cause)),
            }
            sleep(RECONNECT_PAUSE).await;
        }
    }

    async fn register_commands(&self) {
        let publish = || self.bot.register_commands(&self.discord.api);
        while let Err(failure) = self.discord.menu.get_or_try_init(publish).await {
            warn!("the slash commands were not registered, though typed commands work: {failure}");
            match failure {
                Failure::RateLimited { wait, .. } => sleep(wait).await,
                _ if failure.is_transient() => sleep(MENU_RETRY).await,
                _ => return,
            }
        }
    }

    async fn connection(&self) -> Result<Infallible, Disconnect> {
        let cursors = self.inbox.cursors().await?;
        let session = Session::load(&cursors, self.bot);
        let socket = match &session {
            Some(session) => self.resume(session).await?,
            None => self.identify(&cursors).await?,
        };
        drop(cursors);
        let stored = &AtomicU64::new(session.as_ref().map_or(0, |session| session.sequence));
        let (sender, arrivals) = mpsc::channel(QUEUED_EVENTS);
        let Self { intake, inbox, bot, .. } = *self;
        let listener = Listener { intake, inbox, bot, arrivals, stored, session };
        let (end, ()) = tokio::try_join!(socket.pump(sender, stored).map(Ok), listener.run())?;
        Err(end)
    }

    async fn resume(&self, session: &Session) -> Result<Socket, Disconnect> {
        let mut socket = match self.open(session.url.clone()).await {
            Ok(socket) => socket,
            Err(_) => {
                // If the rest of Discord answers, it is the session's own server that is gone.
                self.gateway_info().await?;
                return Err(Disconnect::Expired);
            }
        };
        let token = self.discord.api.token();
        let resume = json!({ "token": token, "session_id": session.id, "seq": session.sequence });
        socket.send(Opcode::Resume, resume).await?;
        Ok(socket)
    }

    async fn identify(&self, cursors: &HashMap<String, String>) -> Result<Socket, Disconnect> {
        let now = Timestamp::now();
        let identify_limit = IdentifyLimit::load(cursors, now);
        let next = identify_limit.next(now);
        let wait = next.duration_since(now).unsigned_abs();
        if wait > LEAST_GAP {
            return Err(Disconnect::Broken(format!(
                "Tenax has signed in to Discord many times in a row, and waits until {next:.0} so that \
                 Discord does not reset the bot's token; the log above says why it kept reconnecting"
            )));
        }
        sleep(wait).await;

        let BotGateway { url, session_start_limit: limit, .. } = self.gateway_info().await?;
        if limit.remaining <= IDENTIFIES_IN_RESERVE {
            return Err(Disconnect::Broken(format!(
                "the bot has nearly used up its {} sign-ins to Discord for the day, so Tenax waits for \
                 the count to be renewed, in {} h at most; stop any other program that uses this token",
                limit.total,
                Duration::from_millis(limit.reset_after).as_secs().div_ceil(3600),
            )));
        }
        let url = url.parse().map_err(|_| Failure::Transport(BadResponse(200)))?;
        let mut socket = self.open(url).await?;
        self.inbox.accept(Vec::new(), Some(identify_limit.spend(Timestamp::now()).cursor())).await?;
        let identify = json!({
            "token": self.discord.api.token(),
            "intents": self.bot.intents,
            "properties": { "os": std::env::consts::OS, "browser": "tenax", "device": "tenax" },
        });
        socket.send(Opcode::Identify, identify).await?;
        Ok(socket)
    }

    async fn gateway_info(&self) -> Result<BotGateway, Failure> {
        self.discord.api.get(Route::Gateway, &[]).await
    }

    async fn open(&self, url: Url) -> Result<Socket, Disconnect> {
        if self.discord.api.is_encrypted() && url.scheme() != "wss" {
            let cause = "the gateway that the API names is not encrypted; check platforms.discord.api_url";
            return Err(Disconnect::Broken(cause.to_owned()));
        }
        Socket::open(url).await
    }
}

impl From<ConnectionError> for Disconnect {
    fn from(error: ConnectionError) -> Self {
        match error {
            ConnectionError::Transient(cause) => Self::Broken(cause),
            ConnectionError::Fatal(cause) => Self::Refused(cause),
        }
    }
}

impl From<Failure> for Disconnect {
    fn from(failure: Failure) -> Self {
        ConnectionError::from(failure).into()
    }
}

impl From<InboxError> for Disconnect {
    fn from(error: InboxError) -> Self {
        ConnectionError::from(error).into()
    }
}
