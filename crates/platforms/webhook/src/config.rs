//! The `platforms.webhook` section, and what makes a route of each of its entries.

use std::collections::BTreeMap;
use std::sync::Arc;

use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use tenax_adapter::AllowedUsers;
use tenax_core::ids::ChatKey;
use tenax_core::text::headline;

use crate::callback::{Callback, CallbackConfig};
use crate::faults::Faults;
use crate::filter::{AnyOf, Filter};
use crate::prompt::Prompt;
use crate::recent::Recent;
use crate::route::{Destination, Purpose, Route};
use crate::template::{Missing, Template};
use crate::verify::{Scheme, Verifier};
use crate::{PLATFORM, Webhook};

/// The names that no route may have, since chat platforms get their own callbacks at these paths.
const RESERVED_NAMES: [&str; 5] = ["telegram", "slack", "whatsapp", "sms", "imessage"];
const LONGEST_NAME: usize = 64;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WebhookConfig {
    /// The routes, by the name that ends their path.
    routes: BTreeMap<String, RouteConfig>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct RouteConfig {
    verify: Scheme,
    /// The secret that the sender shares. `WEBHOOK_SECRET` is read if this is missing or empty.
    secret: Option<SecretString>,
    events: Option<AnyOf>,
    #[serde(default)]
    when: BTreeMap<String, AnyOf>,
    prompt: Option<String>,
    #[serde(default)]
    commands: bool,
    #[serde(default)]
    wake_only: bool,
    session: Option<String>,
    #[serde(default)]
    tools: Vec<String>,
    deliver: Option<ChatKey>,
    callback: Option<CallbackConfig>,
}

/// A route that can't work. The text names the cure and holds no secret.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("platforms.webhook.routes.{route}: {fault}")]
pub struct ConfigError {
    route: String,
    fault: String,
}

impl Webhook {
    /// Makes the adapter, or returns `None` if there is no route. `variable` reads the environment.
    /// A route that can't work is switched off, and is an error only if no other is left.
    pub fn from_config(
        config: WebhookConfig,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Option<Self>, ConfigError> {
        let shared_secret = variable("WEBHOOK_SECRET").map(SecretString::from);
        let (mut routes, faults, mut first_error) = (BTreeMap::new(), Faults::default(), None);
        for (name, route) in config.routes {
            match route.into_route(&name, shared_secret.as_ref()) {
                Ok(route) => drop(routes.insert(name, Arc::new(route))),
                Err(fault) => {
                    let error = ConfigError { route: headline(&name, LONGEST_NAME), fault };
                    faults.add(&name, error.to_string());
                    first_error.get_or_insert(error);
                }
            }
        }
        if routes.is_empty() {
            return first_error.map_or(Ok(None), Err);
        }
        Ok(Some(Self { routes, allowed_users: AllowedUsers::default(), recent: Recent::default(), faults }))
    }
}

impl RouteConfig {
    fn into_route(self, name: &str, shared_secret: Option<&SecretString>) -> Result<Route, String> {
        check_name(name)?;
        let secret = (self.secret.iter().chain(shared_secret))
            .map(|secret| secret.expose_secret().trim())
            .find(|secret| !secret.is_empty())
            .ok_or("`secret` is missing; give it and the sender the output of `openssl rand -hex 32`")?;
        let session = self.session.as_deref().map(|key| Template::new("session", key, Missing::Refuse));
        Ok(Route {
            name: name.to_owned(),
            verifier: Verifier::new(self.verify, secret)?,
            purpose: self.purpose()?,
            session: session.transpose()?,
            destination: self.destination()?,
            filter: Filter { events: self.events, when: self.when },
            tools: self.tools,
        })
    }

    fn purpose(&self) -> Result<Purpose, String> {
        match (&self.prompt, self.commands, self.wake_only) {
            (_, _, true) if let Some(key) = self.key_for_sessions() => {
                Err(format!("a `wake_only` route starts no session, so `{key}` has no effect; remove one"))
            }
            (Some(_), true, _) => {
                Err("`commands: true` takes the body's `text` in place of a `prompt`; remove one".into())
            }
            (None, true, _) => Ok(Purpose::Commands),
            (None, false, _) => Err("`prompt` is missing; say what the agent is to be told".into()),
            (Some(source), false, true) => Template::new("prompt", source, Missing::Omit).map(Purpose::Wake),
            (Some(source), false, false) => match Prompt::read(source)? {
                prompt if prompt.has_checks() && !self.tools.iter().any(|tool| tool == "shell") => {
                    Err("a `check:` line needs the shell; add `tools: [shell]`".into())
                }
                prompt => Ok(Purpose::Prompt(prompt)),
            },
        }
    }

    fn key_for_sessions(&self) -> Option<&'static str> {
        let keys = [
            ("commands", self.commands),
            ("session", self.session.is_some()),
            ("tools", !self.tools.is_empty()),
            ("deliver", self.deliver.is_some()),
            ("callback", self.callback.is_some()),
        ];
        keys.into_iter().find_map(|(key, is_set)| is_set.then_some(key))
    }

    fn destination(&self) -> Result<Option<Destination>, String> {
        match (&self.deliver, &self.callback) {
            (Some(_), Some(_)) => Err("results go to `deliver` or to `callback`; remove one".into()),
            (Some(chat), None) if matches!(chat.platform(), PLATFORM | "http" | "https") => {
                Err("`deliver` takes a chat, such as telegram:12345; for a URL use `callback`".into())
            }
            (Some(chat), None) => Ok(Some(Destination::Chat(chat.clone()))),
            (None, Some(callback)) => Ok(Some(Destination::Callback(Callback::new(callback)?))),
            (None, None) => Ok(None),
        }
    }
}

fn check_name(name: &str) -> Result<(), String> {
    let fits = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    if !(1..=LONGEST_NAME).contains(&name.len()) || !name.chars().all(fits) {
        return Err(format!("a name is part of a URL; use up to {LONGEST_NAME} letters, digits, - and _"));
    }
    if RESERVED_NAMES.iter().any(|reserved| reserved.eq_ignore_ascii_case(name)) {
        return Err(format!("/webhooks/{name} belongs to the chat platform; choose another name"));
    }
    Ok(())
}
