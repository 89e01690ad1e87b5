//! The list of platforms, and the making of their adapters. A new platform adds an entry at the end.

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use tenax_adapter::{Adapter, Guide};

use crate::variables::Variables;

/// The reason why one platform stays off. The others are not affected.
#[derive(Debug, thiserror::Error)]
#[error("{platform} stays off: {cause}")]
pub struct PlatformError {
    pub platform: &'static str,
    pub cause: String,
}

/// An adapter, or the reason why there is none.
pub type AdapterResult = Result<Arc<dyn Adapter>, PlatformError>;

macro_rules! platforms {
    ($($feature:literal => $name:ident: $config:ty, $from_config:path $(: $folder:literal)?, $guide:path, $credentials:expr;)*) => {
        /// The `platforms` section.
        #[derive(Clone, Debug, Default, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct Platforms {
            $(#[cfg(feature = $feature)] $name: $config,)*
        }

        const CREDENTIALS: &[&[&str]] = &[$(#[cfg(feature = $feature)] &$credentials,)*];

        /// Each platform's name, with the guide that `tenax setup` follows for it.
        pub const PLATFORM_GUIDES: &[(&str, Guide)] = &[$(#[cfg(feature = $feature)] ($feature, $guide),)*];

        impl Platforms {
            #[cfg_attr(not(feature = "matrix"), expect(unused_variables, reason = "only Matrix keeps files"))]
            fn make(&self, variable: &dyn Fn(&'static str, &str) -> Option<String>, home: &Path) -> Vec<AdapterResult> {
                let all: Vec<Option<_>> = vec![$(
                    #[cfg(feature = $feature)]
                    $from_config(self.$name.clone(), &|name| variable($feature, name) $(, &home.join($folder))?)
                        .map(|adapter| adapter.map(|adapter| Arc::new(adapter) as Arc<dyn Adapter>))
                        .map_err(|cause| PlatformError { platform: $feature, cause: cause.to_string() })
                        .transpose(),
                )*];
                all.into_iter().flatten().collect()
            }
        }
    };
}

impl Platforms {
    /// Makes an adapter for each platform that has its credentials.
    pub fn adapters(&self, variables: &Variables, home: &Path) -> Vec<AdapterResult> {
        self.make(&|_, name| variables.get(name), home)
    }

    /// Lists the variables that are read while the adapters are made, as pairs of a platform and a variable's name.
    pub fn variables_read(&self, variables: &Variables, home: &Path) -> Vec<(&'static str, String)> {
        let names = RefCell::new(Vec::new());
        let note = |platform: &'static str, name: &str| {
            names.borrow_mut().push((platform, name.to_owned()));
            variables.get(name)
        };
        self.make(&note, home);
        names.into_inner()
    }
}

/// Returns whether `value` is just a platform's own variable, as in `${TELEGRAM_BOT_TOKEN}`. Such a variable
/// may be unset, which leaves the platform off.
pub(crate) fn is_credential(value: &str) -> bool {
    let name = value.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
    name.is_some_and(|name| CREDENTIALS.iter().any(|names| names.contains(&name)))
}

// The Cargo feature => the key: its type, what makes the adapter (: its folder in the home, if it keeps
// files), its guide, the variables with its credentials.
platforms! {
    "telegram" => telegram: tenax_telegram::TelegramConfig, tenax_telegram::Telegram::from_config,
        tenax_telegram::GUIDE, ["TELEGRAM_BOT_TOKEN"];
    "discord" => discord: tenax_discord::DiscordConfig, tenax_discord::Discord::from_config,
        tenax_discord::GUIDE, ["DISCORD_BOT_TOKEN"];
    "slack" => slack: tenax_slack::SlackConfig, tenax_slack::Slack::from_config,
        tenax_slack::GUIDE, ["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET"];
    "matrix" => matrix: tenax_matrix::MatrixConfig, tenax_matrix::Matrix::from_config: "matrix",
        tenax_matrix::GUIDE, ["MATRIX_PASSWORD", "MATRIX_ACCESS_TOKEN"];
    "signal" => signal: tenax_signal::SignalConfig, tenax_signal::Signal::from_config,
        tenax_signal::GUIDE, ["SIGNAL_ACCOUNT"];
    "whatsapp" => whatsapp: tenax_whatsapp::WhatsAppConfig, tenax_whatsapp::WhatsApp::from_config,
        tenax_whatsapp::GUIDE, ["WHATSAPP_CLOUD_PHONE_NUMBER_ID", "WHATSAPP_CLOUD_ACCESS_TOKEN", "WHATSAPP_CLOUD_APP_SECRET",
        "WHATSAPP_CLOUD_VERIFY_TOKEN"];
    "sms" => sms: tenax_sms::SmsConfig, tenax_sms::Sms::from_config,
        tenax_sms::GUIDE, ["TWILIO_ACCOUNT_SID", "TWILIO_AUTH_TOKEN", "TWILIO_PHONE_NUMBER"];
    "imessage" => imessage: tenax_imessage::IMessageConfig, tenax_imessage::IMessage::from_config,
        tenax_imessage::GUIDE, ["BLUEBUBBLES_PASSWORD"];
    "webhook" => webhook: tenax_webhook::WebhookConfig, tenax_webhook::Webhook::from_config,
        tenax_webhook::GUIDE, [];
}
