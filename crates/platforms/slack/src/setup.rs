//! Connecting an app, and trying its tokens.

use serde::de::IgnoredAny;
use tenax_adapter::{Guide, Question, Verified};

use crate::failure::{Failure, OPEN_SOCKET};
use crate::{Slack, Transport, lookup};

pub const GUIDE: Guide = Guide {
    steps: &[
        "Open https://api.slack.com/apps, press Create New App, choose From a manifest, and paste \
         deploy/slack-app-manifest.yaml from Tenax's source.",
        "Under Basic Information, generate an App-Level Token with the scope connections:write.",
        "Under Install App, install it to your workspace. That shows the Bot User OAuth Token.",
    ],
    questions: &[
        Question::secret("App-Level Token (xapp-…)", "app_token", "SLACK_APP_TOKEN"),
        Question::secret("Bot User OAuth Token (xoxb-…)", "bot_token", "SLACK_BOT_TOKEN"),
    ],
    owner: None,
};

/// Tries the tokens. A socket's address is asked for and not dialled, or Slack would send some deliveries
/// there.
pub(crate) async fn verify(slack: &Slack) -> Result<Verified, Failure> {
    let lookup::Identity { user_id, url } = lookup::identity(&slack.api).await?;
    if let Transport::Socket { app_token, .. } = &slack.transport {
        slack.api.with_token(app_token.clone()).read::<IgnoredAny>(OPEN_SOCKET, &()).await?;
    }
    Ok(Verified {
        account: format!("{user_id} at {url}"),
        directions: vec![format!("At {url}, search for the app, open its Messages tab and write `hello`.")],
        warnings: Vec::new(),
    })
}
