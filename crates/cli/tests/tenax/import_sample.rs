//! A made-up home of Hermes's, and the import of it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use serde_json::json;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode};
use sqlx::{ConnectOptions, SqliteConnection};
use tenax_llm::fake::{Answer, KEY};
use tenax_store::Store;
use tenax_telegram::fake::{FakeTelegram, TOKEN};
use tenax_testkit::soon;

use crate::site::{Site, verdict};

pub const OWNER: i64 = 7;
pub const PAIRED: i64 = 8;
/// Every secret of the sample but the model's key and the bot's token begins with this.
pub const SECRET: &str = "hush-hush";

pub struct Sample {
    pub site: Site,
    pub telegram: FakeTelegram,
    /// It stays open, so that the rows are in the log beside the database, as after a kill.
    database: SqliteConnection,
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
        let home = site.home().with_file_name(".hermes");
        fs::create_dir(&home).unwrap();
        let options = SqliteConnectOptions::new().filename(home.join("state.db")).create_if_missing(true);
        let database = options.journal_mode(SqliteJournalMode::Wal).connect().await.unwrap();
        let mut sample = Self { site, telegram: FakeTelegram::start().await, database };
        sample.change(include_str!("import_sample.sql")).await;
        sample.write_files();
        sample
    }

    fn write_files(&self) {
        let (provider, telegram) = (self.site.provider.base_url(), self.telegram.api_url().to_string());
        let telegram = telegram.trim_end_matches('/');
        let config = format!(
            "\u{feff}model:\r\n  provider: custom\r\n  base_url: {provider}\r\n  api_key: {KEY}\r\n  default: agent\r\n\
             auxiliary: {{goal_judge: {{provider: auto, model: judge, base_url: ''}}}}\r\n\
             goals: {{max_turns: '9'}}\r\nagent: {{max_turns: 40, verbose: true}}\r\napprovals: {{mode: off}}\r\n\
             timezone: UTC\r\ndisplay: {{skin: plain}}\r\n\
             platforms:\r\n  discord: {{enabled: false}}\r\n  telegram: {{extra: {{base_url: '{telegram}/bot'}}}}\r\n"
        );
        self.write("config.yaml", &config);
        let env = format!(
            "TELEGRAM_BOT_TOKEN={TOKEN}\nTELEGRAM_ALLOWED_USERS={OWNER}, @somebody\nTELEGRAM_HOME_CHANNEL={OWNER}\n\
             DISCORD_BOT_TOKEN={SECRET}.a.b\nexport PAINT_API_KEY=\"{SECRET}-paint\" # for pictures\n"
        );
        self.write(".env", &env);
        self.write("auth.json", "{}");
        self.write("SOUL.md", "Speak like a sailor.\n");
        self.write("memories/USER.md", "Likes green tea.\n§\nLives by the sea.");
        self.write(
            "skills/shop/release/SKILL.md",
            "---\nname: release\ndescription: Cut a release\n---\nBump it.\n",
        );
        self.write("skills/shop/release/scripts/bump.sh", "echo bumped\n");
        let paired = json!({ PAIRED.to_string(): {"user_name": "A teammate"} });
        self.write("platforms/pairing/telegram-approved.json", &paired.to_string());
        let origin = json!({"platform": "telegram", "chat_id": OWNER.to_string()});
        let daily = json!({"kind": "interval", "minutes": 1440});
        let jobs = json!({"jobs": [
            {"id": "a", "name": "build", "prompt": "Check the build", "schedule": daily, "origin": origin},
            {"id": "b", "name": "dormant", "prompt": "Sleep", "schedule": daily, "origin": origin, "enabled": false},
            {"id": "c", "name": "bygone", "prompt": "Ring", "schedule": {"kind": "once", "run_at": "2020-01-01T09:00:00+00:00"}},
        ]});
        self.write("cron/jobs.json", &jobs.to_string());
    }

    /// Where the program looks by default.
    pub fn source(&self) -> PathBuf {
        self.site.home().with_file_name(".hermes")
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.source().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub async fn change(&mut self, sql: &'static str) {
        sqlx::raw_sql(sql).execute(&mut self.database).await.unwrap();
    }

    /// A file in Tenax's home.
    pub fn ours(&self, name: &str) -> String {
        fs::read_to_string(self.site.home().join(name)).unwrap()
    }

    pub async fn store(&self) -> Store {
        Store::open(&self.site.home().join("tenax.db")).await.unwrap()
    }

    /// The report. Unlike the site's own commands, it keeps the `config.yaml` that is there.
    pub async fn import(&mut self, flags: &[&str]) -> String {
        let file = self.site.home().join("config.yaml");
        let kept = fs::read(&file).ok();
        let mut command = self.site.command(&[&["import", "hermes"], flags].concat());
        kept.into_iter().for_each(|kept| fs::write(&file, kept).unwrap());
        let Output { status, stdout, stderr } = soon("the import", command.output()).await.unwrap();
        let said = String::from_utf8([stdout, stderr].concat()).unwrap();
        assert!(status.success(), "{said}");
        assert!(![KEY, TOKEN, SECRET].iter().any(|secret| said.contains(secret)), "{said}");
        self.site.config = serde_saphyr::from_str(&self.ours("config.yaml")).unwrap();
        said
    }
}

/// Every folder, and every file with its content.
pub fn tree(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::from([(folder.to_owned(), Vec::new())]);
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        match path.is_dir() {
            true => found.extend(tree(&path)),
            false => drop(found.insert(path.clone(), fs::read(path).unwrap())),
        }
    }
    found
}
