//! A made-up Hermes home, for tests.

#![expect(clippy::unwrap_used, reason = "a fixture that can't be written should fail its test")]

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode};
use sqlx::{ConnectOptions, SqliteConnection};
use tenax_llm::fake::KEY;

/// The Telegram id of the owner.
pub const OWNER: i64 = 7;
/// The Telegram id of a paired person.
pub const PAIRED: i64 = 8;
/// The start of every secret in the home, except the model's key and the bot's token.
pub const SECRET: &str = "hush-hush";

/// The services that the home's settings name.
pub struct Services<'a> {
    pub provider_url: &'a str,
    pub telegram_url: &'a str,
    pub telegram_token: &'a str,
}

pub struct FakeHermes {
    pub root: PathBuf,
    /// The connection stays open, so that the rows are in the log beside the database, as after a kill.
    database: SqliteConnection,
}

impl FakeHermes {
    /// Makes the folder, and fills it with settings, sessions, memories, a skill and jobs.
    pub async fn create(root: PathBuf, services: Services<'_>) -> Self {
        fs::create_dir(&root).unwrap();
        let options = SqliteConnectOptions::new().filename(root.join("state.db")).create_if_missing(true);
        let database = options.journal_mode(SqliteJournalMode::Wal).connect().await.unwrap();
        let mut hermes = Self { root, database };
        hermes.change(include_str!("fake.sql")).await;
        hermes.write_files(services);
        hermes
    }

    fn write_files(&self, Services { provider_url: provider, telegram_url, telegram_token }: Services<'_>) {
        let telegram = telegram_url.trim_end_matches('/');
        let config = format!(
            "\u{feff}model:\r\n  provider: custom\r\n  base_url: {provider}\r\n  api_key: {KEY}\r\n  default: agent\r\n\
             auxiliary: {{goal_judge: {{provider: auto, model: judge, base_url: ''}}}}\r\n\
             goals: {{max_turns: '9'}}\r\nagent: {{max_turns: 40, verbose: true}}\r\napprovals: {{mode: off}}\r\n\
             timezone: UTC\r\ndisplay: {{skin: plain}}\r\n\
             platforms:\r\n  discord: {{enabled: false}}\r\n  telegram: {{extra: {{base_url: '{telegram}/bot'}}}}\r\n"
        );
        self.write("config.yaml", &config);
        let env = format!(
            "TELEGRAM_BOT_TOKEN={telegram_token}\nTELEGRAM_ALLOWED_USERS={OWNER}, @somebody\nTELEGRAM_HOME_CHANNEL={OWNER}\n\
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

    pub fn write(&self, name: &str, text: &str) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub async fn change(&mut self, sql: &'static str) {
        sqlx::raw_sql(sql).execute(&mut self.database).await.unwrap();
    }
}

/// Returns every folder below `folder`, and every file with its content.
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
