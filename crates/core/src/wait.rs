//! What a sleeping goal waits for, and what wakes it.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::str::FromStr;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::duration;
use crate::inbound::Signal;

/// The longest wait for an event, unless another is asked for.
const DEFAULT_PATIENCE: Duration = Duration::from_secs(24 * 3600);
const LONGEST_REQUEST: usize = 2000;
/// The most that a wake brings with it.
pub const OUTSIDE_DATA_BYTES: usize = 2048;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Awaited {
    Timer,
    /// A signal from `route` that has all of these `fields`.
    Webhook {
        route: String,
        fields: BTreeMap<String, String>,
    },
    /// The end of a background process.
    Process {
        id: String,
    },
    /// The end of another goal's work in the git repository at `path`. `goal` is that goal's first words.
    Repository {
        path: String,
        goal: String,
    },
}

/// A wait as it is asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WaitRequest {
    pub awaited: Awaited,
    pub longest: Option<Duration>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wait {
    pub awaited: Awaited,
    pub longest: Duration,
    pub until: Timestamp,
}

/// How a wait ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wake {
    /// In Tenax's own words.
    pub cause: String,
    /// What came with it, in words that are neither ours nor the user's.
    pub outside_data: Option<String>,
}

impl Awaited {
    pub fn is_met_by(&self, signal: &Signal) -> bool {
        let Self::Webhook { route, fields } = self else { return false };
        let has = |(path, wanted): (&String, &String)| {
            signal.fields.get(path).is_some_and(|value| value.eq_ignore_ascii_case(wanted))
        };
        *route == signal.source && fields.iter().all(has)
    }
}

impl From<&Signal> for Wake {
    fn from(Signal { source, text, .. }: &Signal) -> Self {
        let shown = &text[..text.floor_char_boundary(OUTSIDE_DATA_BYTES)];
        Self { cause: format!("webhook {source} came"), outside_data: Some(shown.to_owned()) }
    }
}

impl WaitRequest {
    pub fn beginning(self, now: Timestamp) -> Wait {
        let longest = self.longest.unwrap_or(DEFAULT_PATIENCE);
        Wait { awaited: self.awaited, longest, until: now + longest }
    }
}

impl Wait {
    /// Returns the wake for when `until` has come.
    pub fn lapse(&self) -> Wake {
        let longest = duration::show(self.longest);
        let cause = match &self.awaited {
            Awaited::Timer => format!("the wait of {longest} is over"),
            awaited => format!("the wait for {awaited} timed out after {longest}"),
        };
        Wake { cause, outside_data: None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("Say what to wait for, as in /wait 20m or /wait webhook ci conclusion=success 2h")]
pub struct BadWait;

/// The argument of `/wait`: a length of time, or `webhook <route> [field=value …] [longest wait]`.
impl FromStr for WaitRequest {
    type Err = BadWait;

    fn from_str(text: &str) -> Result<Self, BadWait> {
        let words = words(text).ok_or(BadWait)?;
        let is = |word: &String, names: &[&str]| names.contains(&word.to_lowercase().as_str());
        let (awaited, time) = match &words[words.iter().take_while(|word| is(word, &["for"])).count()..] {
            [webhook, route, rest @ ..] if is(webhook, &["webhook"]) => {
                let pairs: Vec<_> = rest.iter().map_while(|word| word.split_once('=')).collect();
                let fields: BTreeMap<_, _> =
                    pairs.iter().map(|&(path, value)| (path.into(), value.into())).collect();
                if fields.len() < pairs.len() || fields.contains_key("") {
                    return Err(BadWait);
                }
                (Awaited::Webhook { route: route.clone(), fields }, &rest[pairs.len()..])
            }
            [] => return Err(BadWait),
            time => (Awaited::Timer, time),
        };
        let time = &time[time.iter().take_while(|word| is(word, &["for", "timeout"])).count()..];
        let longest = (!time.is_empty()).then(|| duration::parse(&time.join(" "))).transpose();
        match (awaited, longest) {
            (Awaited::Timer, Ok(None)) | (_, Err(_)) => Err(BadWait),
            (awaited, Ok(longest)) => Ok(Self { awaited, longest }),
        }
    }
}

fn words(text: &str) -> Option<Vec<String>> {
    if text.len() > LONGEST_REQUEST || text.contains('\0') {
        return None;
    }
    // Phones curl quotes. To a shell's lexer `#12` would begin a comment, so it sees a NUL instead.
    let words = shlex::split(&text.replace(['“', '”'], "\"").replace('#', "\0"))?;
    Some(words.iter().map(|word| word.replace('\0', "#")).collect())
}

impl Display for Awaited {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Timer => f.write_str("a timer"),
            Self::Webhook { route, fields } => {
                write!(f, "webhook {route}")?;
                fields.iter().try_for_each(|(path, value)| write!(f, " {path}={value}"))
            }
            Self::Process { id } => write!(f, "process {id}"),
            Self::Repository { path, goal } => {
                write!(f, "the repository {path}, where the goal \"{goal}\" is at work")
            }
        }
    }
}

/// Completes "waiting …".
impl Display for Wait {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (longest, until) = (duration::show(self.longest), self.until.strftime("%Y-%m-%d %H:%M UTC"));
        match &self.awaited {
            Awaited::Timer => write!(f, "for {longest}, until {until}"),
            awaited @ Awaited::Repository { .. } => write!(f, "for {awaited}"),
            awaited => write!(f, "for {awaited}, until {until} at the latest"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> (String, u64) {
        let wait = text.parse::<WaitRequest>().unwrap().beginning(Timestamp::default());
        (wait.awaited.to_string(), wait.longest.as_secs())
    }

    #[test]
    fn reads_timers_and_webhooks() {
        assert_eq!(read("20m"), ("a timer".into(), 1200));
        assert_eq!(read("For 1h 30m"), ("a timer".into(), 5400));
        assert_eq!(read("Webhook ci"), ("webhook ci".into(), 86_400));
        assert_eq!(read("webhook ci b=“x y” a=1=2 timeout 2h"), ("webhook ci a=1=2 b=x y".into(), 7200));
    }

    #[test]
    fn a_hash_is_an_ordinary_character() {
        assert_eq!(read(r#"webhook ci title="Fix #12" 2h"#), ("webhook ci title=Fix #12".into(), 7200));
        assert_eq!("webhook ci\n#12 2h".parse::<WaitRequest>(), Err(BadWait));
    }

    #[test]
    fn refuses_what_it_would_have_to_guess() {
        for text in
            ["", "20", "timeout", "webhook", "webhook ci success", "webhook ci a=1 a=2", "webhook ci #12"]
        {
            assert_eq!(text.parse::<WaitRequest>(), Err(BadWait), "{text}");
        }
    }

    #[test]
    fn a_signal_must_have_every_field_that_is_asked_for() {
        let fields = [("run.state".to_owned(), "Success".to_owned())].into();
        let signal = Signal { source: "ci".into(), fields, text: String::new() };
        let meets = |text: &str| text.parse::<WaitRequest>().unwrap().awaited.is_met_by(&signal);
        assert!(meets("webhook ci") && meets("webhook ci run.state=success"));
        assert!(!meets("webhook cd") && !meets("webhook ci run.state=success sha=1") && !meets("5m"));
    }
}
