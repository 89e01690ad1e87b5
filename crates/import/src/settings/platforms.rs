//! The platforms' credentials and allowed users. Tenax reads most by the variables that Hermes does.

use std::collections::BTreeSet;

use tenax_adapter::AllowedUsers;

use super::{Audience, Translation};
use crate::chats::{NO_USER_ID, Origin, PLATFORMS, user_id};
use crate::report::Kind;
use crate::values::{is_off, items, text};

const MATRIX_TOKEN: &str = "MATRIX_ACCESS_TOKEN";
/// The longest entry among the allowed users that the report shows. A longer one may be a token on the wrong
/// line.
const LONGEST_NAME: usize = 22;

/// Returns a platform's credential variables. The first can also be given as `platforms.<name>.token`.
fn credentials(platform: &str) -> &'static [&'static str] {
    match platform {
        "telegram" => &["TELEGRAM_BOT_TOKEN"],
        "discord" => &["DISCORD_BOT_TOKEN"],
        "slack" => &["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET"],
        "matrix" => {
            &[MATRIX_TOKEN, "MATRIX_HOMESERVER", "MATRIX_USER_ID", "MATRIX_PASSWORD", "MATRIX_RECOVERY_KEY"]
        }
        "signal" => &["SIGNAL_ACCOUNT", "SIGNAL_HTTP_URL"],
        "whatsapp" => &[
            "WHATSAPP_CLOUD_ACCESS_TOKEN",
            "WHATSAPP_CLOUD_PHONE_NUMBER_ID",
            "WHATSAPP_CLOUD_APP_SECRET",
            "WHATSAPP_CLOUD_VERIFY_TOKEN",
        ],
        "sms" => &["TWILIO_AUTH_TOKEN", "TWILIO_ACCOUNT_SID", "TWILIO_PHONE_NUMBER"],
        "imessage" => &["BLUEBUBBLES_PASSWORD", "BLUEBUBBLES_SERVER_URL"],
        _ => &[],
    }
}

impl Translation<'_> {
    pub(super) fn platforms(&mut self) -> Audience {
        let mut audience = Audience::default();
        for (theirs, ours) in PLATFORMS {
            let is_on = !is_off(&self.theirs.take(&["platforms", theirs, "enabled"]));
            self.credentials(theirs, ours, is_on);
            audience.allowed.insert(ours, self.allowed_users(theirs, ours));
            audience.homes.extend(self.home_channel(theirs));
        }
        let server = self.theirs.take_text(&["platforms", "telegram", "extra", "base_url"]);
        let server = server.as_deref().map(|url| url.trim_end_matches('/').trim_end_matches("/bot"));
        self.set(&["platforms", "telegram", "api_url"], server.into());

        // Tenax's own token is in use once it has been made.
        match self.theirs.variable("API_SERVER_KEY") {
            Some(_) if self.draft.installation.home.http_token_file().exists() => {
                self.draft.report.skip(
                    Kind::Variables,
                    "API_SERVER_KEY",
                    "Tenax has an HTTP token of its own",
                );
            }
            key => drop(self.set(&["http", "token"], key.into())),
        }
        audience
    }

    fn credentials(&mut self, theirs: &str, ours: &str, is_on: bool) {
        let mut token = self.theirs.take_text(&["platforms", theirs, "token"]);
        for name in credentials(ours) {
            let value = self.theirs.variable(name).or(token.take());
            let refusal = match *name {
                _ if !is_on => "its platform is switched off in Hermes, and it would turn it on in Tenax",
                MATRIX_TOKEN if self.theirs.variable("MATRIX_PASSWORD").is_some() => {
                    "it is of Hermes's device, and Tenax makes its own with the password"
                }
                _ => {
                    self.draft.set_variable(name, value);
                    continue;
                }
            };
            if value.is_some() {
                self.draft.report.skip(Kind::Variables, name, refusal);
            }
        }
    }

    fn allowed_users(&mut self, theirs: &str, ours: &str) -> BTreeSet<String> {
        let name = format!("{}_ALLOWED_USERS", theirs.to_uppercase());
        let places: [&[&str]; 3] = [&["platforms", theirs, "extra"], &["platforms", theirs], &[theirs]];
        let list = self.theirs.variable(&name).unwrap_or_else(|| {
            let lists = places.map(|place| self.theirs.take(&[place, &["allow_from"]].concat()));
            lists.iter().flat_map(items).filter_map(text).collect::<Vec<_>>().join(",")
        });
        let mut ids = BTreeSet::new();
        for entry in AllowedUsers::parse(&list).ids().collect::<BTreeSet<_>>() {
            match user_id(ours, entry) {
                Some(id) => drop(ids.insert(id)),
                None => {
                    let shown = if entry.len() > LONGEST_NAME { "a long entry" } else { entry };
                    self.draft.report.skip(Kind::People, format!("{shown} in {name}"), NO_USER_ID);
                }
            }
        }
        let list = Some(Vec::from_iter(ids.clone()).join(",")).filter(|list| !list.is_empty());
        if self.draft.set_variable(&name, list) {
            self.draft.report.count_new(Kind::People, ids.len());
        }
        ids
    }

    fn home_channel(&mut self, platform: &str) -> Option<Origin> {
        let name = format!(
            "{}_HOME_{}",
            platform.to_uppercase(),
            if platform == "matrix" { "ROOM" } else { "CHANNEL" }
        );
        let written = self.theirs.take(&["platforms", platform, "home_channel"]);
        let (chat, thread) = match self.theirs.variable(&name) {
            Some(chat) => (chat, self.theirs.variable(&format!("{name}_THREAD_ID"))),
            None => (text(&written["chat_id"])?, text(&written["thread_id"])),
        };
        let mut home = Origin::at(platform, chat.trim());
        home.thread = home.thread.or(thread);
        Some(home)
    }
}
