//! A site with a made-up Hermes home where the program looks by default.

use serde_json::json;
use tenax_import::fake::{FakeHermes, Services};
use tenax_llm::fake::Answer;
use tenax_telegram::fake::{FakeTelegram, TOKEN};

use crate::site::{Site, verdict};

pub struct Sample {
    pub site: Site,
    pub telegram: FakeTelegram,
    pub hermes: FakeHermes,
}

impl Sample {
    pub async fn new() -> Self {
        let mut site = Site::new(async |call| match call.model() {
            "judge" => verdict(true, "All four exist."),
            _ if call.last_text().contains("[Continuing") => Answer::text("I wrote the rest."),
            _ => Answer::text("I remember."),
        })
        .await;
        site.config = json!({"http": site.config["http"]});
        let telegram = FakeTelegram::start().await;
        let (provider_url, telegram_url) =
            (&site.provider.base_url().to_string(), &telegram.api_url().to_string());
        let services = Services { provider_url, telegram_url, telegram_token: TOKEN };
        let hermes = FakeHermes::create(site.home().with_file_name(".hermes"), services).await;
        Self { site, telegram, hermes }
    }

    /// Runs the import and returns its report. The site goes on with the config that the import wrote.
    pub async fn import(&mut self) -> String {
        let report = self.site.succeeds(&["import", "hermes"]).await;
        let config = std::fs::read_to_string(self.site.home().join("config.yaml")).unwrap();
        self.site.config = serde_saphyr::from_str(&config).unwrap();
        report
    }
}
