//! Connecting a bot, and trying its token.

use tenax_adapter::{Guide, Question, Verified};

use crate::Discord;
use crate::bot::Bot;
use crate::failure::Failure;

pub const GUIDE: Guide = Guide {
    steps: &[
        "Open https://discord.com/developers/applications and press New Application.",
        "Choose Bot, turn on Message Content Intent, and save.",
        "On the same page, press Reset Token and copy it.",
    ],
    questions: &[Question::secret("Bot token", "token", "DISCORD_BOT_TOKEN")],
    owner: None,
};

/// Tries the token. It opens no session, since Discord allows only so many in a day.
pub(crate) async fn verify(discord: &Discord) -> Result<Verified, Failure> {
    let bot = Bot::look_up(&discord.api).await?;
    let directions = vec![
        format!("Add the bot to a server of yours: {}", bot.invite_link()),
        format!("In that server's member list, click {} and send it a direct message.", bot.name),
    ];
    Ok(Verified { account: bot.name, directions, warnings: bot.warnings })
}
