//! Connecting a bot, and trying its token.

use teloxide_core::payloads::{GetMe, GetWebhookInfo};
use teloxide_core::types::User;
use tenax_adapter::{Guide, Question, Verified};

use crate::Telegram;
use crate::failure::Failure;
use crate::webhook::WebhookInfo;

pub const GUIDE: Guide = Guide {
    steps: &[
        "In Telegram, open https://t.me/BotFather and send /newbot.",
        "Give it a name, and then a username that ends in `bot`. It answers with the token.",
    ],
    questions: &[Question::secret("Bot token", "token", "TELEGRAM_BOT_TOKEN")],
    owner: None,
};

/// Tries the token. A poll would end the daemon's own, so a second poller can't be looked for.
pub(crate) async fn verify(telegram: &Telegram) -> Result<Verified, Failure> {
    let me: User = telegram.api.call(&GetMe::new()).await?;
    let report: WebhookInfo = telegram.api.call(&GetWebhookInfo::new()).await?;
    let name = me.username.unwrap_or_default();
    let is_diverted = telegram.webhook.is_none() && !report.url.is_empty();
    let diverted = "this bot's messages go to a webhook; unless an earlier Tenax set that, give Tenax a bot of \
                    its own, or open https://api.telegram.org/bot<token>/deleteWebhook";
    Ok(Verified {
        account: format!("@{name}"),
        directions: vec![format!("Open https://t.me/{name} and press Start.")],
        warnings: Vec::from_iter(is_diverted.then(|| diverted.to_owned())),
    })
}
