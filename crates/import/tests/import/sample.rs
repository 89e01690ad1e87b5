//! A Hermes home and a Tenax home, side by side.

use std::fs;
use std::path::PathBuf;

use indicatif::ProgressBar;
use serde_json::Value;
use tempfile::TempDir;
use tenax_config::{Home, Installation, Variables};
use tenax_import::fake::{FakeHermes, SECRET, Services};
use tenax_import::{Options, import_hermes};
use tenax_llm::fake::KEY;
use tenax_store::Store;

/// An import calls no service, so nothing has to listen here.
const URL: &str = "http://127.0.0.1:9";
const TOKEN: &str = "123456:a-bot-token-for-tests";

pub struct Sample {
    pub hermes: FakeHermes,
    folder: TempDir,
}

impl Sample {
    pub async fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let services = Services { provider_url: URL, telegram_url: URL, telegram_token: TOKEN };
        let sample =
            Self { hermes: FakeHermes::create(folder.path().join("hermes"), services).await, folder };
        fs::create_dir(sample.home()).unwrap();
        sample
    }

    pub fn home(&self) -> PathBuf {
        self.folder.path().join("home")
    }

    /// Reads a file in Tenax's home.
    pub fn ours(&self, name: &str) -> String {
        fs::read_to_string(self.home().join(name)).unwrap()
    }

    pub fn config(&self) -> Value {
        serde_saphyr::from_str(&self.ours("config.yaml")).unwrap()
    }

    pub async fn store(&self) -> Store {
        Store::open(&self.home().join("tenax.db")).await.unwrap()
    }

    /// Runs the import without the process's variables, and returns the report, which must show no secret.
    pub async fn import(&self, mut options: Options) -> String {
        options.from.get_or_insert_with(|| self.hermes.root.clone());
        let home = Home::at(&self.home()).unwrap();
        let variables = Variables::from_file(&home).unwrap();
        let installation = Installation::load(home, variables).unwrap();
        let report = import_hermes(installation, options, ProgressBar::hidden()).await.unwrap();
        assert!(![KEY, TOKEN, SECRET].iter().any(|secret| report.contains(secret)), "{report}");
        report
    }
}
