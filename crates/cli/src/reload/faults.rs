//! What is wrong with the platforms' settings, so that a reload can tell a new fault from a known one.

use std::collections::{BTreeMap, BTreeSet};

use tenax_config::AdapterResult;

/// The faults of the adapters that were made from one reading of the settings.
#[derive(Default)]
pub struct Faults {
    /// The platforms that are off because their settings can't work.
    unusable: BTreeSet<&'static str>,
    /// For each of the other platforms, the reasons why parts of it are off, such as a webhook's routes.
    parts_off: BTreeMap<&'static str, Vec<String>>,
}

impl Faults {
    pub fn of(made: &[AdapterResult]) -> Self {
        Self {
            unusable: made.iter().filter_map(|made| Some(made.as_ref().err()?.platform)).collect(),
            parts_off: made.iter().flatten().map(|adapter| (adapter.platform(), adapter.faults())).collect(),
        }
    }

    pub fn is_unusable(&self, platform: &str) -> bool {
        self.unusable.contains(platform)
    }

    /// Returns whether other parts of the platform are off than `earlier`. That can happen while its own settings
    /// stay the same, because a route may name another platform or the tool of an MCP server.
    pub fn differ_for(&self, platform: &str, earlier: &Self) -> bool {
        self.parts_off.get(platform) != earlier.parts_off.get(platform)
    }

    /// Returns a sentence for each part that is off for a reason that it did not have `earlier`.
    pub fn since(&self, earlier: &Self) -> Vec<String> {
        let known: Vec<&String> = earlier.parts_off.values().flatten().collect();
        let all = self.parts_off.values().flatten();
        all.filter(|fault| !known.contains(fault)).map(|fault| format!("Switched off: {fault}")).collect()
    }
}

#[cfg(test)]
#[cfg(all(feature = "telegram", feature = "webhook"))]
mod tests {
    use serde_json::json;
    use tenax_config::{Home, Installation, Variables};
    use tenax_telegram::fake::TOKEN;

    use super::*;
    use crate::adapters;

    #[tokio::test]
    async fn a_route_comes_and_goes_with_the_platform_that_it_delivers_to() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path()).unwrap();
        let routes = json!({
            "quiet": {"verify": "github", "secret": "first", "prompt": "Triage"},
            "relayed": {"verify": "github", "secret": "first", "prompt": "Triage", "deliver": "telegram:7"},
        });
        let config = json!({"platforms": {"webhook": {"routes": routes}}});
        std::fs::write(home.config_file(), config.to_string()).unwrap();
        let [without, with] = ["", TOKEN].map(|token| {
            let variables = Variables::default().with([("TELEGRAM_BOT_TOKEN".to_owned(), token.to_owned())]);
            let installation = Installation::load(home.clone(), variables).unwrap();
            Faults::of(&adapters::wanted(&installation, &installation.tools().unwrap()))
        });
        assert!(with.differ_for("webhook", &without) && with.since(&without).is_empty());
        assert!(without.since(&with).concat().contains("routes.relayed delivers to telegram:7"));
    }
}
