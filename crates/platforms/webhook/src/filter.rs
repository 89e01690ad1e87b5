//! Which of its sender's deliveries a route acts on.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::payload;
use crate::tree::Json;

pub(crate) struct Filter {
    pub events: Option<AnyOf>,
    /// The wanted values, by path. Every one must hold.
    pub when: BTreeMap<String, AnyOf>,
}

impl Filter {
    /// Returns why the delivery is ignored, if it is.
    pub fn reason_to_ignore(&self, event_type: Option<&str>, payload: &Json) -> Option<String> {
        match &self.events {
            Some(events) if !event_type.is_some_and(|name| events.has(name)) => {
                return Some(format!("its event type is not {}", events.0.join(" or ")));
            }
            // GitHub sends one to every new webhook.
            None if event_type == Some("ping") => return Some("it is a ping".to_owned()),
            _ => {}
        }
        let (path, wanted) = self.when.iter().find(|(path, wanted)| {
            !payload::any_at(payload, &path.split('.').collect::<Vec<_>>(), &|text| wanted.has(text))
        })?;
        Some(format!("its {path} is not {}", wanted.0.join(" or ")))
    }
}

/// A set of wanted values. In a config it is one value or a list of them.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub(crate) struct AnyOf(Vec<String>);

impl AnyOf {
    fn has(&self, text: &str) -> bool {
        self.0.iter().any(|wanted| wanted == text)
    }
}

impl TryFrom<Value> for AnyOf {
    type Error = &'static str;

    fn try_from(setting: Value) -> Result<Self, Self::Error> {
        let values = setting.as_array().map_or(std::slice::from_ref(&setting), Vec::as_slice);
        let as_text = |value: &Value| match value {
            Value::String(text) => Some(text.clone()),
            Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
            Value::Null | Value::Array(_) | Value::Object(_) => None,
        };
        let texts: Option<Vec<_>> = values.iter().map(as_text).collect();
        texts.filter(|texts| !texts.is_empty()).map(Self).ok_or(
            "it takes a value or a list of them, as in [opened, reopened]; name a nested field with dots, \
             as in issue.state",
        )
    }
}
