//! The sections of `config.yaml`, and their defaults.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU32;
use std::time::Duration;

use jiff::tz::TimeZone;
use secrecy::SecretString;
use serde::Deserialize;
use tenax_core::budget::Budget;
use tenax_core::daily_limit::DailyLimits;
use tenax_core::usage::Money;
use tenax_llm::ModelConfig;
use tenax_tools::{McpConfig, ToolsConfig};

use crate::file::{FileError, ParseError, read_text};
use crate::home::Home;
use crate::log::LogConfig;
use crate::outline::Outline;
use crate::platforms::{self, Platforms};
use crate::values::DailyAmounts;
use crate::variables::Variables;
use crate::{own_services, values, yaml};

const DEFAULT_TURNS: NonZeroU32 = NonZeroU32::new(20).unwrap();
const DEFAULT_STEPS: NonZeroU32 = NonZeroU32::new(90).unwrap();
const DEFAULT_CONCURRENT_TURNS: NonZeroU32 = NonZeroU32::new(64).unwrap();
const DEFAULT_JUDGE_TIMEOUT: Duration = Duration::from_secs(30);

/// The whole of `config.yaml`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub model: ModelConfig,
    /// The models that are tried in order when `model` is down or out of credit.
    pub fallback_providers: Vec<ModelConfig>,
    pub auxiliary: Auxiliary,
    pub goals: Goals,
    pub agent: Agent,
    pub limits: Limits,
    pub database: Database,
    /// The time for which history is kept. `None` keeps it for ever.
    #[serde(deserialize_with = "values::retention")]
    pub retention: Option<Duration>,
    pub http: Http,
    pub log: LogConfig,
    pub tools: ToolsConfig,
    pub mcp_servers: BTreeMap<String, McpConfig>,
    pub platforms: Platforms,
    /// The time zone for schedules and daily totals. `None` means the system's.
    #[serde(deserialize_with = "values::timezone")]
    pub timezone: Option<TimeZone>,
    /// The hashes by which a reload finds the changed keys. This is not a key of the file.
    #[serde(skip)]
    pub outline: Outline,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Auxiliary {
    pub goal_judge: ModelConfig,
    /// The model that reviews changed files. It inherits from the judge what it leaves out.
    pub goal_reviewer: Option<ModelConfig>,
    /// The model of child agents. Without it they have the model of the session that starts them.
    pub delegate: Option<ModelConfig>,
    /// The model that transcribes voice notes.
    pub transcription: ModelConfig,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Goals {
    pub max_turns: NonZeroU32,
    #[serde(deserialize_with = "values::tokens")]
    pub max_tokens: Option<u64>,
    #[serde(deserialize_with = "values::cost")]
    pub max_cost: Option<Money>,
    #[serde(deserialize_with = "values::time")]
    pub max_time: Option<Duration>,
    #[serde(deserialize_with = "tenax_core::duration::deserialize")]
    pub judge_timeout: Duration,
    #[serde(deserialize_with = "values::switch")]
    pub review: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Agent {
    /// The most model calls in one turn.
    pub max_steps: NonZeroU32,
    pub max_concurrent_turns: NonZeroU32,
}

/// What each owner, member and webhook route may spend in a day.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    owner: Option<DailyAmounts>,
    member: Option<DailyAmounts>,
    route: Option<DailyAmounts>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Database {
    /// The database's address, from the file or else from `DATABASE_URL`. It may hold a password.
    pub url: Option<SecretString>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Http {
    #[serde(deserialize_with = "values::address")]
    pub listen: SocketAddr,
    /// A second listener, with only the routes that are safe to face the internet.
    #[serde(deserialize_with = "values::some_address")]
    pub public_listen: Option<SocketAddr>,
    /// The API's token. `None` means the generated one, [`Home::http_token`].
    pub token: Option<SecretString>,
}

impl Default for Goals {
    fn default() -> Self {
        Self {
            max_turns: DEFAULT_TURNS,
            max_tokens: None,
            max_cost: None,
            max_time: None,
            judge_timeout: DEFAULT_JUDGE_TIMEOUT,
            review: true,
        }
    }
}

impl Default for Agent {
    fn default() -> Self {
        Self { max_steps: DEFAULT_STEPS, max_concurrent_turns: DEFAULT_CONCURRENT_TURNS }
    }
}

impl Default for Http {
    fn default() -> Self {
        Self { listen: (Ipv4Addr::LOCALHOST, 8787).into(), public_listen: None, token: None }
    }
}

impl Config {
    /// Loads `config.yaml`. A missing file reads as an empty one.
    pub fn load(home: &Home, variables: &Variables) -> Result<Self, FileError> {
        let path = home.config_file();
        Self::parse(&read_text(&path)?, variables).map_err(|error| error.in_file(&path))
    }

    /// Parses the text of a config file, and fills in its `${NAME}`s.
    pub fn parse(text: &str, variables: &Variables) -> Result<Self, ParseError> {
        let mut root = yaml::parse(text, &|written| {
            let text = variables.with_braces(written);
            match platforms::is_credential(&text) {
                true => Ok(variables.substitute(&text).unwrap_or_default()),
                false => variables.substitute(&text),
            }
        })?;
        root.expand_shorthand(&["model"], "default");
        root.expand_shorthand(&["auxiliary", "goal_judge"], "model");
        root.expand_shorthand(&["auxiliary", "goal_reviewer"], "model");
        root.expand_shorthand(&["auxiliary", "delegate"], "model");
        let mut config = Self::deserialize(&root)?;
        config.database.url = config.database.url.or_else(|| variables.get("DATABASE_URL").map(Into::into));
        config.tools.own_services = own_services::named_in(&root, variables);
        config.outline = Outline::of(&root);
        Ok(config)
    }

    /// Returns the budget for the parts that a new goal does not name.
    pub fn budget(&self) -> Budget {
        let Goals { max_turns, max_tokens: tokens, max_cost: cost, max_time: time, .. } = self.goals;
        Budget { turns: max_turns.get(), tokens, cost, time }
    }

    pub fn daily_limits(&self) -> DailyLimits {
        let (usual, Limits { owner, member, route }) = (DailyLimits::default(), &self.limits);
        let apply = |amounts: &Option<DailyAmounts>, usual| amounts.map_or(usual, |it| it.over(usual));
        DailyLimits {
            owner: apply(owner, usual.owner),
            member: apply(member, usual.member),
            route: apply(route, usual.route),
        }
    }

    /// Returns the configured time zone, or else the system's.
    pub fn effective_timezone(&self) -> TimeZone {
        self.timezone.clone().unwrap_or_else(TimeZone::system)
    }
}
