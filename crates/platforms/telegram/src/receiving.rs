//! What polling and the webhook have in common.

use std::time::Duration;

use serde::de::IgnoredAny;
use teloxide_core::payloads::{GetMe, SetMyCommands};
use teloxide_core::types::{BotCommand, User};
use tenax_core::command::COMMANDS;
use tracing::{info, warn};

use crate::Telegram;
use crate::api::Api;
use crate::failure::Failure;

/// The longest time between two signs of life. It is short enough for the proxies that close a quiet
/// connection after 30 s.
pub(crate) const HEARTBEAT: Duration = Duration::from_secs(25);

/// Returns the bot's own account, asked for once.
pub(crate) async fn me(telegram: &Telegram) -> Result<&User, Failure> {
    telegram.me.get_or_try_init(|| async { telegram.api.call_waiting_out_limits(&GetMe::new()).await }).await
}

/// Logs the connection, and returns a future that sets the command menu. Nothing has to wait for that.
pub(crate) fn announce(api: &Api, me: &User) -> impl Future<Output = ()> + use<> {
    info!("connected to Telegram as @{}", me.username.as_deref().unwrap_or_default());
    let api = api.clone();
    async move {
        let menu = SetMyCommands::new(COMMANDS.iter().map(|spec| BotCommand::new(spec.name, spec.summary)));
        if let Err(failure) = api.call::<IgnoredAny, _>(&menu).await {
            warn!("the command menu was not updated, though typed commands work: {failure}");
        }
    }
}
