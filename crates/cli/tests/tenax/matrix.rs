//! The binary on Matrix. The ignored tests use a real Synapse, with a second client as the person.

use rustix::process::Signal;
use serde_json::json;
use tenax_core::file::Document;
use tenax_llm::fake::{Answer, Call};
use tenax_matrix::fake::{App, BOT, FakeHomeserver, OWNER, PASSWORD};
use tenax_testkit::soon;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;

use crate::matrix_synapse::Synapse;
use crate::site::{Site, shell, verdict};

const STRANGER: &str = "@stranger:localhost";

#[tokio::test]
async fn a_wrong_password_is_reported_and_leaves_no_device() {
    let (fake, mut site) = (FakeHomeserver::start().await, Site::polite().await);
    site.config["platforms"]["matrix"] =
        json!({"api_url": fake.url(), "user_id": BOT, "password": 987654321});
    let line = site.serve().await.logs("could not sign in").await;
    assert!(line.contains("MATRIX_PASSWORD") && !line.contains("987654321"), "{line}");
    assert!(!site.home().join("matrix").exists());
}

async fn make_two_files(call: Call) -> Answer {
    let was_cut_off = call.raw.contains("I was cut off.");
    match call.last_text() {
        text if call.model() == "judge" => verdict(text.contains("The second is there."), "So it is."),
        // Its request is nearly the longest message, and is edited once it is answered.
        text if text.starts_with("Make two files") => shell(&format!("touch one # {}", "x".repeat(13_600))),
        "and a question" => Answer::text("An answer."),
        text if text.contains("[A file, saved as") => {
            Answer::call("send_file", json!({"path": "uploads/notes.txt"}))
        }
        text if text.contains("is on its way") => Answer::text("Here it is."),
        text if call.after_tool() && text.contains("unknown") => Answer::text("I was cut off."),
        _ if call.after_tool() && was_cut_off => Answer::text("The second is there."),
        _ if call.after_tool() => Answer::text("The first is there."),
        _ if was_cut_off => shell("touch two"),
        _ => shell("exec > fifo; printf x; sleep 600"),
    }
}

#[tokio::test]
#[ignore = "needs Synapse, which .ci/synapse installs"]
async fn a_goal_in_an_encrypted_room_survives_a_kill() {
    let synapse = Synapse::start().await;
    for user in [BOT, OWNER] {
        synapse.register(user).await;
    }
    let mut site = Site::new(make_two_files).await;
    site.config["tools"]["approvals"] = "always".into();
    site.config["platforms"]["matrix"] =
        json!({"homeserver": synapse.url, "user_id": BOT, "password": PASSWORD, "allowed_users": OWNER});
    let mut daemon = site.serve().await;
    let workspace = site.home().join("workspace");
    assert!(std::process::Command::new("mkfifo").arg(workspace.join("fifo")).status().unwrap().success());
    let mut held = pipe::OpenOptions::new().open_receiver(workspace.join("fifo")).unwrap();
    daemon.logs("connected").await;

    let app = App::sign_in(&synapse.url, OWNER).await;
    let room = app.invite_bot().await;
    room.say("!goal Make two files").await;
    let request = room.sees("React with").await;
    // This answer follows the request's last reaction. A request that is answered sooner keeps its legend.
    room.say("!goal status").await;
    room.sees("State").await;
    room.react(&request.id, "♾️").await;
    room.sees("↻ Continuing toward goal (1/20)").await;
    soon("the long command to begin", held.read_u8()).await.unwrap();
    daemon.end(Signal::KILL).await;

    // A sync holds only a room's last ten events, so the question lies in a gap.
    room.say("and a question").await;
    for _ in 0..12 {
        room.send("org.example.unknown", json!({})).await;
    }
    let daemon = site.serve().await;
    for words in ["An answer.", "✓ Goal achieved"] {
        room.sees(words).await;
    }
    let notes = Document { name: "notes.txt".into(), content: b"There and back.".to_vec() };
    room.write(room.upload(&notes).await).await;
    // Commands are approved for good, and reading a file is not.
    room.react(&room.sees("because it reads").await.id, "✅").await;
    assert_eq!(room.file_received().await, notes);
    let shown = room.until("the last line", |shown| shown.iter().any(|it| it.text == "Here it is.")).await;

    let count = |words| shown.iter().filter(|message| message.text.contains(words)).count();
    let story =
        ["Goal set", "because it runs", "The first is", "cut off", "An answer.", "The second is", "achieved"];
    assert_eq!(story.map(count), [1; 7], "{shown:#?}");
    let answered = shown.iter().find(|message| message.id == request.id).unwrap();
    assert!(answered.text.len() > 13_600 && !answered.text.contains("React with"));
    assert_eq!(answered.reactions, ["✅", "♾️", "❌"]);
    assert!(["one", "two"].iter().all(|name| workspace.join(name).exists()));
    assert_eq!(app.bots_devices().await, [true], "one device, and a signed one");
    assert!(daemon.end(Signal::TERM).await.success());
}

#[tokio::test]
#[ignore = "needs Synapse, which .ci/synapse installs"]
async fn a_token_and_a_recovery_key_give_a_signed_bot_that_serves_threads_and_no_strangers() {
    let synapse = Synapse::start().await;
    let token = synapse.register(BOT).await;
    for user in [OWNER, STRANGER] {
        synapse.register(user).await;
    }
    let key = App::sign_in(&synapse.url, BOT).await.set_up_identity().await;
    let mut site = Site::polite().await;
    site.config["log"] = json!({"level": "debug"});
    site.config["platforms"]["matrix"] = json!({"homeserver": synapse.url, "access_token": token, "recovery_key": key, "allowed_users": OWNER});
    let mut daemon = site.serve().await;
    daemon.logs("connected").await;

    let app = App::sign_in(&synapse.url, OWNER).await;
    assert_eq!(app.bots_devices().await, [true, true]);
    let room = app.invite_bot().await;
    let root = room.write(json!({"msgtype": "m.notice", "body": "The build is red."})).await;
    let thread = json!({"rel_type": "m.thread", "event_id": root, "is_falling_back": true, "m.in_reply_to": {"event_id": root}});
    room.write(json!({"msgtype": "m.text", "body": "why?", "m.relates_to": thread})).await;
    assert_eq!(room.sees("Hello.").await.thread, Some(root));

    let stranger = App::sign_in(&synapse.url, STRANGER).await;
    stranger.invite_bot().await.bot_becomes("leave").await;
    assert!(daemon.logs("declined").await.contains(STRANGER));
    assert!(matches!(&site.provider.calls()[..], [only] if only.last_text().contains("The build is red.")));
    assert!(daemon.log.iter().all(|line| !line.contains(&token) && !line.contains(&key)));
}
