//! Staying connected to Discord's gateway.
//!
//! A connection resumes the saved session if there is one, and Discord replays what was missed.
//! Otherwise it identifies, as the [`Allowance`] permits, and what was missed is fetched. The
//! [`Socket`] keeps the heartbeat going however long the [`Listener`] takes over an event.

mod allowance;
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
use serenity::all::{BotGateway, Opcode, Route};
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
use allowance::{Allowance, LEAST_GAP};
use listener::Listener;
use session::Session;
use socket::{End, Socket};

const QUEUED_EVENTS: usize = 256;
/// Left of Discord's own count of Identifies, which other programs with the token draw on too.
const IDENTIFIES_IN_RESERVE: u64 = 20;
const RECONNECT_PAUSE: Duration = Duration::from_secs(1);
const MENU_RETRY: Duration = Duration::from_mins(1);

pub(crate) async fn forever(discord: &Discord, inbox: &dyn Inbox) -> Result<Infallible, ConnectionError> {
    let bot = discord.bot.get_or_try_init(|| Bot::introduce(&discord.api)).await?;
    let intake = Intake::new(discord, inbox, Chats::new(inbox, &inbox.cursors().await?), bot.user);
    let gateway = Gateway { discord, inbox, bot, intake: &intake };
    let (never, ()) = tokio::try_join!(gateway.stay_connected(), gateway.publish_menu().map(Ok))?;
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
                End::Moved => {}
                End::Expired => Session::forget(self.inbox).await?,
                End::Broken(cause) => return Err(ConnectionError::Transient(cause)),
                End::Refused(cause) => return Err(ConnectionError::Fatal(cause)),
            }
            sleep(RECONNECT_PAUSE).await;
        }
    }

    async fn publish_menu(&self) {
        let publish = || self.bot.publish_menu(&self.discord.api);
        while let Err(failure) = self.discord.menu.get_or_try_init(publish).await {
            warn!("the slash commands were not registered, though typed commands work: {failure}");
            match failure {
                Failure::RateLimited { wait, .. } => sleep(wait).await,
                _ if failure.may_pass() => sleep(MENU_RETRY).await,
                _ => return,
            }
        }
    }

    async fn connection(&self) -> Result<Infallible, End> {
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

    async fn resume(&self, session: &Session) -> Result<Socket, End> {
        let mut socket = match self.open(session.url.clone()).await {
            Ok(socket) => socket,
            Err(_) => {
                // If the rest of Discord answers, it is the session's own server that is gone.
                self.directions().await?;
                return Err(End::Expired);
            }
        };
        let token = self.discord.api.token();
        let resume = json!({ "token": token, "session_id": session.id, "seq": session.sequence });
        socket.send(Opcode::Resume, resume).await?;
        Ok(socket)
    }

    async fn identify(&self, cursors: &HashMap<String, String>) -> Result<Socket, End> {
        let now = Timestamp::now();
        let allowance = Allowance::load(cursors, now);
        let next = allowance.next(now);
        let wait = next.duration_since(now).unsigned_abs();
        if wait > LEAST_GAP {
            return Err(End::Broken(format!(
                "Tenax has signed in to Discord many times in a row, and waits until {next:.0} so that \
                 Discord does not reset the bot's token; the log above says why it kept reconnecting"
            )));
        }
        sleep(wait).await;

        let BotGateway { url, session_start_limit: limit, .. } = self.directions().await?;
        if limit.remaining <= IDENTIFIES_IN_RESERVE {
            return Err(End::Broken(format!(
                "the bot has nearly used up its {} sign-ins to Discord for the day, so Tenax waits for \
                 the count to be renewed, in {} h at most; stop any other program that uses this token",
                limit.total,
                Duration::from_millis(limit.reset_after).as_secs().div_ceil(3600),
            )));
        }
        let url = url.parse().map_err(|_| Failure::Transport(BadResponse(200)))?;
        let mut socket = self.open(url).await?;
        self.inbox.accept(Vec::new(), Some(allowance.spend(Timestamp::now()).cursor())).await?;
        let identify = json!({
            "token": self.discord.api.token(),
            "intents": self.bot.intents,
            "properties": { "os": std::env::consts::OS, "browser": "tenax", "device": "tenax" },
        });
        socket.send(Opcode::Identify, identify).await?;
        Ok(socket)
    }

    async fn directions(&self) -> Result<BotGateway, Failure> {
        self.discord.api.get(Route::GatewayBot, &[]).await
    }

    async fn open(&self, url: Url) -> Result<Socket, End> {
        if self.discord.api.is_encrypted() && url.scheme() != "wss" {
            let cause = "the gateway that the API names is not encrypted; check platforms.discord.api_url";
            return Err(End::Broken(cause.to_owned()));
        }
        Socket::open(url).await
    }
}

impl From<ConnectionError> for End {
    fn from(error: ConnectionError) -> Self {
        match error {
            ConnectionError::Transient(cause) => Self::Broken(cause),
            ConnectionError::Fatal(cause) => Self::Refused(cause),
        }
    }
}

impl From<Failure> for End {
    fn from(failure: Failure) -> Self {
        ConnectionError::from(failure).into()
    }
}

impl From<InboxError> for End {
    fn from(error: InboxError) -> Self {
        ConnectionError::from(error).into()
    }
}
