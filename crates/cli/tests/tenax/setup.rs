//! `tenax setup`.

use std::fs;
use std::process::Stdio;

use serde_json::json;
use tenax_matrix::fake::{self as matrix, FakeHomeserver};
use tenax_telegram::fake::{FakeTelegram, Person, TOKEN};
use tenax_testkit::soon;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};

use crate::site::Site;

/// The program, while it asks.
struct Conversation {
    process: Child,
    screen: Vec<u8>,
    /// How much of the screen has been looked at.
    seen: usize,
}

impl Conversation {
    fn begin(mut command: Command) -> Self {
        let process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Self { process, screen: Vec::new(), seen: 0 }
    }

    /// With a terminal between, by way of `script`.
    fn on_terminal(site: &Site, platform: &str) -> Self {
        let (plain, mut command) = (site.command(&[]), Command::new("script"));
        command.env_clear().envs(plain.as_std().get_envs().map(|(name, value)| (name, value.unwrap())));
        let line = format!("stty cols 200 rows 50; exec \"$TENAX\" setup {platform}");
        command
            .env("TENAX", env!("CARGO_BIN_EXE_tenax"))
            .args(["-qec", &line, "/dev/null"])
            .kill_on_drop(true);
        Self::begin(command)
    }

    async fn shows(&mut self, words: &str) {
        loop {
            if let Some(at) =
                self.screen[self.seen..].windows(words.len()).position(|it| it == words.as_bytes())
            {
                return self.seen += at + words.len();
            }
            let read = soon(words, self.process.stdout.as_mut().unwrap().read_buf(&mut self.screen)).await;
            if read.unwrap() == 0 {
                self.process.stderr.as_mut().unwrap().read_to_end(&mut self.screen).await.unwrap();
                panic!("it ended without {words:?}: {}", String::from_utf8_lossy(&self.screen));
            }
        }
    }

    async fn answer(&mut self, question: &str, keys: &str) {
        self.shows(question).await;
        self.process.stdin.as_mut().unwrap().write_all(keys.as_bytes()).await.unwrap();
    }

    /// Ends its input, and gives all that it said.
    async fn ends_with(self, code: i32) -> String {
        let output = soon("setup to end", self.process.wait_with_output()).await.unwrap();
        let said =
            String::from_utf8_lossy(&[self.screen, output.stdout, output.stderr].concat()).into_owned();
        assert_eq!(output.status.code(), Some(code), "{said}");
        said
    }
}

async fn with_telegram() -> (Site, FakeTelegram) {
    let (mut site, telegram) = (Site::polite().await, FakeTelegram::start().await);
    site.config["platforms"] =
        json!({"telegram": {"token": "${TELEGRAM_BOT_TOKEN}", "api_url": telegram.api_url()}});
    (site, telegram)
}

async fn code_for(person: &Person) -> String {
    person.say("/start");
    let offer = person.sees("tenax pair").await.text;
    offer.split_once("tenax pair ").unwrap().1[..8].to_owned()
}

fn env(site: &Site) -> String {
    fs::read_to_string(site.home().join(".env")).unwrap_or_default()
}

#[tokio::test]
async fn it_ends_with_the_owner_paired_and_not_the_stranger_who_wrote_first() {
    let (site, telegram) = with_telegram().await;
    fs::write(site.home().join(".env"), "# Mine\r\nexport TELEGRAM_BOT_TOKEN=1:revoked\r\nMINE=1").unwrap();
    let (owner, stranger) = (telegram.person(42), telegram.person(666));

    let mut setup = Conversation::begin(site.command(&["setup", "Telegram"]));
    setup.answer("Bot token:", &format!(" {TOKEN}\r\n")).await;
    setup.shows("https://t.me/fake_bot").await;
    code_for(&stranger).await;
    setup.answer("Pairing code:", &format!("tenax pair {}\n", code_for(&owner).await.to_lowercase())).await;
    let said = setup.ends_with(0).await;
    assert!(said.contains("(42) may now use Tenax on telegram") && !said.contains(TOKEN), "{said}");
    owner.sees("You are in").await;
    assert_eq!(
        env(&site),
        format!(
            "# Mine\r\n# export TELEGRAM_BOT_TOKEN=1:revoked\r\nMINE=1\r\nTELEGRAM_BOT_TOKEN='{TOKEN}'\r\n"
        )
    );

    let _daemon = site.serve().await;
    stranger.say("let me in");
    owner.say("hello");
    owner.sees("Hello.").await;
    assert_eq!((stranger.shown().len(), site.provider.calls().len()), (1, 1));
}

#[tokio::test]
async fn credentials_that_are_refused_or_missing_are_not_saved() {
    let (site, _telegram) = with_telegram().await;
    for (typed, cure) in
        [("1:hush\n", "@BotFather"), ("hush\n", "looks like 123456789:"), ("", "Run this in a terminal")]
    {
        let mut setup = Conversation::begin(site.command(&["setup", "telegram"]));
        setup.answer("Bot token:", typed).await;
        let said = setup.ends_with(1).await;
        assert!(said.contains(cure) && !said.contains("hush"), "{said}");
        assert_eq!(env(&site), "");
    }
}

#[tokio::test]
async fn an_exported_token_is_saved_and_a_missing_code_is_no_success() {
    let (site, _telegram) = with_telegram().await;
    let mut command = site.command(&["setup", "telegram"]);
    command.env("TELEGRAM_BOT_TOKEN", TOKEN);
    let said = Conversation::begin(command).ends_with(1).await;
    assert!(
        said.contains("nobody was let in") && said.contains("run `tenax setup telegram` again"),
        "{said}"
    );
    assert_eq!(env(&site), format!("TELEGRAM_BOT_TOKEN='{TOKEN}'\n"));
}

#[tokio::test]
async fn a_setting_that_would_win_over_the_answer_is_named() {
    let (mut site, _telegram) = with_telegram().await;
    let mut command = site.command(&["setup", "telegram"]);
    command.env("TELEGRAM_BOT_TOKEN", "1:revoked");
    let mut setup = Conversation::begin(command);
    setup.answer("Bot token:", &format!("{TOKEN}\n")).await;
    assert!(setup.ends_with(1).await.contains("unset TELEGRAM_BOT_TOKEN"));

    site.config["platforms"]["telegram"]["token"] = json!("1:revoked");
    assert!(site.fails(&["setup", "telegram"]).await.contains("platforms.telegram.token is set in"));
}

#[tokio::test]
async fn a_running_daemon_is_reloaded_first_and_then_does_the_pairing() {
    let (site, telegram) = with_telegram().await;
    let _daemon = site.serve().await;
    let mut setup = Conversation::begin(site.command(&["setup", "telegram"]));
    setup.answer("Bot token:", &format!("{TOKEN}\n")).await;

    let owner = telegram.person(42);
    setup.answer("Pairing code:", &format!("{}\n", code_for(&owner).await)).await;
    assert!(setup.ends_with(0).await.contains("The daemon is running"));
    owner.say("hello");
    owner.sees("Hello.").await;
}

#[tokio::test]
async fn a_platform_that_calls_back_is_served_meanwhile() {
    let (mut site, telegram) = with_telegram().await;
    site.config["platforms"]["telegram"]["webhook_url"] = json!("https://bot.invalid");
    let mut setup = Conversation::begin(site.command(&["setup", "telegram"]));
    setup.answer("Bot token:", &format!("{TOKEN}\n")).await;
    setup.shows("Connecting").await;
    let screen = String::from_utf8(setup.screen.clone()).unwrap();
    telegram.route_webhooks_to(screen.split_once("served on ").unwrap().1.split_once(".\n").unwrap().0);
    setup.answer("Pairing code:", &format!("{}\n", code_for(&telegram.person(42)).await)).await;
    assert!(setup.ends_with(0).await.contains("(42) may now use Tenax"));
}

#[tokio::test]
async fn where_there_are_no_codes_the_owner_joins_those_who_are_listed() {
    let (site, homeserver) = (Site::polite().await, FakeHomeserver::start().await);
    fs::write(site.home().join(".env"), "MATRIX_ALLOWED_USERS=@friend:localhost\n").unwrap();
    let room = homeserver.room(&[matrix::BOT, matrix::OWNER]);
    let mut setup = Conversation::begin(site.command(&["setup", "matrix"]));
    let answers = [homeserver.url(), matrix::BOT, matrix::PASSWORD, "", matrix::OWNER, ""];
    setup.answer("Homeserver", &answers.join("\n")).await;
    setup.shows("Send it `!help`").await;
    room.say(matrix::OWNER, "!help");
    room.until("the help", |shown| !shown.is_empty()).await;
    setup.answer("once it has answered", "\n").await;
    setup.ends_with(0).await;
    assert!(
        env(&site).contains("\nMATRIX_ALLOWED_USERS='@friend:localhost,@owner:localhost'\n"),
        "{}",
        env(&site)
    );
    assert!(env(&site).contains("\nMATRIX_OWNERS='@friend:localhost,@owner:localhost'\n"), "{}", env(&site));
}

#[tokio::test]
#[ignore = "needs util-linux's script"]
async fn on_a_terminal_secrets_are_hidden_mistakes_are_asked_again_and_ctrl_c_leaves() {
    let (site, telegram) = with_telegram().await;
    let mut setup = Conversation::on_terminal(&site, "telegram");
    setup.answer("Bot token:", "1:hush\r").await;
    setup.shows("That did not work").await;
    setup.answer("Bot token:", &format!("{TOKEN}\r")).await;
    setup.answer("Pairing code:", "\x03").await;
    setup.shows("The credentials are saved").await;
    let said = setup.ends_with(1).await;
    assert!(!said.contains("hush") && !said.contains(TOKEN), "{said}");

    let mut setup = Conversation::on_terminal(&site, "telegram");
    setup.answer("Keep them?", "\r").await;
    setup.answer("Pairing code:", "WRONG\r").await;
    setup.shows("That code is unknown").await;
    setup.answer("Pairing code:", &format!("{}\r", code_for(&telegram.person(42)).await)).await;
    setup.shows("(42) may now use Tenax").await;
    setup.ends_with(0).await;
}
