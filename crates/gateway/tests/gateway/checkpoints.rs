use std::time::Duration;

use tenax_checkpoint::Limits;
use tenax_core::outbound::Progress;
use tenax_core::transcript::Message;
use tenax_gateway::Settings;
use tenax_testkit::{Chat, Setup, Stage, soon};
use tenax_tools::ToolsConfig;

use crate::project::{assert_has, claim, lay, read, repository, reviewed, turn};
use crate::{reply, restart, rests, set_goal, start, start_with};

/// Says a command that has a turn of its own, and waits until that is over.
async fn errand(chat: &mut Chat, command: &str, words: &str) -> String {
    let answer = chat.ask(command, words).await;
    chat.falls_idle().await;
    answer
}

/// Makes a FIFO outside the workspace, at which a command and the test can meet.
fn fifo(stage: &Stage, name: &str) -> std::path::PathBuf {
    let path = stage.home().join(name);
    assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
    path
}

async fn meet(fifo: &std::path::Path) {
    soon("the command to reach its FIFO", tokio::fs::write(fifo, "\n")).await.unwrap();
}

fn with_home_writable(stage: &Stage) -> Setup {
    let meeting_place = stage.home().join("meet");
    std::fs::create_dir_all(&meeting_place).unwrap();
    Setup {
        tools: ToolsConfig { write_paths: vec![meeting_place], ..Setup::default().tools },
        ..Setup::default()
    }
}

async fn start_with_meeting_place() -> (Stage, Chat) {
    let (stage, _) = start().await;
    let setup = with_home_writable(&stage);
    restart(stage, setup).await
}

#[tokio::test]
async fn a_lost_edit_is_shown_and_brought_back_and_the_rollback_can_be_rolled_back() {
    let (stage, mut chat) = start().await;
    lay(&stage, &[("thesis.txt", "three years\n"), (".env", "KEY=secret\n")]);
    chat.ask("/rollback", "nothing to show or to put back").await;
    turn(&stage, &mut chat, "echo oops > thesis.txt; echo KEY=other > .env; mkdir new; touch new/stray")
        .await;
    turn(&stage, &mut chat, "ls").await;

    let files = chat.ask("/diff", "Turn 1").await;
    assert_has(
        &files,
        &["Changed 3 files (+1 −1)", "thesis.txt (+1 −1)", ".env (changed)", "new/stray (new"],
    );
    assert!(files.contains("-three years\n+oops") && !files.contains("KEY"), "{files}");
    chat.falls_idle().await;

    assert_has(
        &errand(&mut chat, "/Rollback Last", "Put 3 files back to before turn 1").await,
        &["pushes", "not undone"],
    );
    assert_eq!(
        (read(&stage, "thesis.txt").unwrap(), read(&stage, ".env").unwrap()),
        ("three years\n".into(), "KEY=secret\n".into())
    );
    assert!(!stage.workspace().join("new").exists());
    chat.say("And now?").await;
    let call = stage.agent.next().await;
    assert!(call.messages.iter().any(|it| matches!(it, Message::User { text } if text.contains("put these files back") && text.contains("thesis.txt"))));
    chat.ask("/rollback last", "/stop").await;
    call.say("I see.");
    chat.sees("I see.").await;
    chat.falls_idle().await;

    assert_has(&chat.ask("/rollback", "Turn 1 (").await, &["Turn 2 (", "a rollback"]);
    errand(&mut chat, "/rollback 2", "before the rollback").await;
    assert_eq!(read(&stage, "thesis.txt").unwrap(), "oops\n");
    errand(&mut chat, "/rollback 9", "No change by turn 9").await;
    errand(&mut chat, "/rollback all theses.txt", "theses.txt is not among the changes").await;
    chat.ask("/rollback everything", "is used like this").await;
}

#[tokio::test]
async fn turns_have_the_goals_numbers_and_all_goes_back_only_to_the_goals_start() {
    let (stage, mut chat) = start().await;
    turn(&stage, &mut chat, "echo 0 > before").await;
    let call = set_goal(&stage, &mut chat, "Count").await;
    reply(&stage, &mut chat, call, "Thinking.").await.verdict(false, "No.");
    for number in [2, 3] {
        chat.sees("↻").await;
        stage.agent.next().await.run(&format!("echo {number} >> count"));
        let judge = reply(&stage, &mut chat, stage.agent.next().await, "More.").await;
        judge.about("count (new, +").verdict(false, "No.");
    }
    chat.sees("↻").await;
    chat.ask("/diff 3", "count (+1 −0)").await;
    chat.ask("/stop", "Stopped").await;

    assert_has(&chat.ask("/rollback", "Turn 0").await, &["before the goal): before", "Turn 2 (", "Turn 3 ("]);
    errand(&mut chat, "/rollback turn 3", "count").await;
    assert_eq!(read(&stage, "count").unwrap(), "2\n");
    errand(&mut chat, "/rollback all", "before the goal").await;
    assert_eq!((read(&stage, "count"), read(&stage, "before").is_some()), (None, true));
    errand(&mut chat, "/diff", "No file was changed").await;
    errand(&mut chat, "/rollback 0", "before").await;
    assert_eq!(read(&stage, "before"), None);
}

#[tokio::test]
async fn what_somebody_else_has_changed_is_left_alone_unless_it_is_named() {
    let (stage, mut chat) = start().await;
    lay(&stage, &[("shop/a", "old"), ("shop/b", "old"), ("shop/mine", "old")]);
    chat.ask("/cd shop", "now works").await;
    turn(&stage, &mut chat, "printf agent > a; printf agent > b").await;
    lay(&stage, &[("shop/b", "person"), ("shop/mine", "person")]);

    let answer = errand(&mut chat, "/rollback last", "Put 1 file back").await;
    assert!(
        answer.contains("Left alone (someone else has changed it): b") && !answer.contains("mine"),
        "{answer}"
    );
    assert_eq!(
        ["a", "b", "mine"].map(|name| read(&stage, &format!("shop/{name}")).unwrap()),
        ["old", "person", "person"]
    );
    errand(&mut chat, "/rollback 1 shop/b", "Put 1 file back").await;
    assert_eq!(read(&stage, "shop/b").unwrap(), "old");
}

#[tokio::test]
async fn what_changed_while_another_session_also_wrote_is_left_alone() {
    let (stage, mut chat) = start_with_meeting_place().await;
    let (began, go_on) = (fifo(&stage, "meet/began"), fifo(&stage, "meet/go-on"));
    chat.say("Go").await;
    stage.agent.next().await.run(&format!("cat {} {}; echo a > mine", began.display(), go_on.display()));
    meet(&began).await;
    turn(&stage, &mut stage.chat("other").await, "echo b > theirs").await;
    meet(&go_on).await;
    stage.agent.next().await.say("Done.");
    chat.sees("Done.").await;
    chat.falls_idle().await;

    assert_has(
        &errand(&mut chat, "/rollback last", "Nothing was put back").await,
        &["another session's command", "theirs"],
    );
    errand(&mut chat, "/rollback last mine", "Put 1 file back").await;
    assert_eq!((read(&stage, "mine"), read(&stage, "theirs").is_some()), (None, true));
}

#[tokio::test]
async fn a_stopped_command_is_rolled_back_with_what_it_wrote_as_it_ended() {
    let (stage, mut chat) = start_with_meeting_place().await;
    let began = fifo(&stage, "meet/began");
    chat.say("Go").await;
    stage.agent.next().await.run(&format!(
        "trap 'sleep 0.3; touch late; exit' TERM; touch early; cat {}; sleep 600",
        began.display()
    ));
    meet(&began).await;
    chat.ask("/diff", "early (new").await;
    chat.say("/stop").await;
    chat.skip_to("Stopped").await;
    errand(&mut chat, "/rollback last", "early, late").await;
    assert_eq!(std::fs::read_dir(stage.workspace()).unwrap().count(), 0);
}

#[tokio::test]
async fn a_background_process_cannot_change_a_test_unseen() {
    let (stage, mut chat) = start_with_meeting_place().await;
    lay(&stage, &[("tests/tax.py", "assert False\n")]);
    let (go_on, done) = (fifo(&stage, "meet/go-on"), fifo(&stage, "meet/done"));
    let command =
        format!("cat {}; echo pass > tests/tax.py; cat {}; sleep 600", go_on.display(), done.display());
    set_goal(&stage, &mut chat, "Mend it")
        .await
        .call("shell", serde_json::json!({"command": command, "background": true}));
    let call = stage.agent.next().await;
    meet(&go_on).await;
    meet(&done).await;
    reply(&stage, &mut chat, call, "Done.").await.verdict(true, "Yes.");
    stage.reviewer.next().await.about("+pass").verdict(true, "Fine.");
    chat.sees("⚠ Tests, test settings or check scripts were changed: tests/tax.py").await;
    chat.falls_idle().await;

    lay(&stage, &[("later.txt", "by a person")]);
    assert!(!chat.ask("/diff", "tests/tax.py").await.contains("later.txt"));
}

#[tokio::test]
async fn a_rollback_asks_first_if_head_has_moved_and_the_question_outlives_a_restart() {
    let (stage, mut chat) = start().await;
    repository(&stage, "shop", '1');
    turn(&stage, &mut chat, "echo a > shop/a").await;
    repository(&stage, "shop", '2');
    assert_has(
        &chat.ask("/rollback last", "HEAD has moved").await,
        &["shop/a", "main at 1111111, and is main at 2222222"],
    );
    errand(&mut chat, "no", "Denied").await;
    chat.ask("/rollback last", "HEAD has moved").await;
    assert!(read(&stage, "shop/a").is_some());

    let (stage, mut chat) = restart(stage, Setup::default()).await;
    chat.skip_to("HEAD has moved").await;
    chat.ask("yes", "Approved").await;
    chat.sees("Put 1 file back").await;
    assert_eq!(read(&stage, "shop/a"), None);
}

#[tokio::test]
async fn a_folder_past_the_cap_fails_no_turn_is_mentioned_once_and_is_still_reviewed_and_protected() {
    let settings =
        Settings { checkpoint_limits: Limits { files: 2, ..Limits::default() }, ..Settings::default() };
    let (stage, mut chat) = start_with(Setup { settings, ..Setup::default() }).await;
    lay(&stage, &[("a", ""), ("b", ""), ("suite.sh", "exit 1")]);
    set_goal(&stage, &mut chat, "Mend it\nprotect: suite.sh").await.run("echo true > suite.sh");
    assert_has(&chat.sees("There is no way back").await, &["more than 2 files"]);
    claim(&stage, &mut chat, stage.agent.next().await, "touch c").await;
    chat.sees("suite.sh (changed)").await;
    claim(&stage, &mut chat, stage.agent.next().await, "printf 'exit 1' > suite.sh").await;
    stage.reviewer.next().await.about("touch c").verdict(true, "I opened them.");
    assert_has(
        &chat.sees("✓ Goal achieved").await,
        &["⚠ Not all changes were recorded", "Review: I opened them."],
    );
}

#[tokio::test]
async fn a_goal_goes_on_when_its_checkpoints_are_gone_as_after_a_restore_elsewhere() {
    let (stage, mut chat) = start().await;
    set_goal(&stage, &mut chat, "Work").await.run("touch one");
    let call = stage.agent.next().await;
    std::fs::remove_dir_all(stage.home().join("checkpoints")).unwrap();
    claim(&stage, &mut chat, call, "touch two").await;
    stage.reviewer.next().await.verdict(true, "Fine.");
    assert_has(&chat.sees("✓ Goal achieved").await, &["⚠ Not all changes were recorded", "is gone"]);
    chat.falls_idle().await;
    errand(&mut chat, "/rollback all", "is gone").await;
    assert!(read(&stage, "one").is_some() && read(&stage, "two").is_some());
}

#[tokio::test]
async fn a_turn_that_writes_nothing_records_nothing() {
    let (stage, mut chat) = start().await;
    lay(&stage, &[("a.txt", "text")]);
    set_goal(&stage, &mut chat, "Read it\ncheck: true")
        .await
        .call("read_file", serde_json::json!({"path": "a.txt"}));
    reply(&stage, &mut chat, stage.agent.next().await, "Read.").await.verdict(true, "Yes.");
    chat.sees("✓ Goal achieved").await;
    rests(&stage, &mut chat).await;
    assert!(!stage.home().join("checkpoints").exists());
}

fn stored_bytes(stage: &Stage) -> u64 {
    let files = std::fs::read_dir(stage.home().join("checkpoints")).unwrap();
    files.map(|file| file.unwrap().metadata().unwrap().len()).sum()
}

async fn start_with_disk_limit(disk: u64) -> (Stage, Chat) {
    let settings =
        Settings { checkpoint_limits: Limits { disk, ..Limits::default() }, ..Settings::default() };
    start_with(Setup { settings, ..Setup::default() }).await
}

const NOISE: &str = "head -c 1000000 /dev/urandom > noise";

#[tokio::test]
async fn deleting_a_session_deletes_its_checkpoints_and_its_reviewer_but_not_anothers() {
    let (stage, mut chat) = start().await;
    lay(&stage, &[("kept/a", "old")]);
    let mut other = stage.chat("other").await;
    turn(&stage, &mut other, "echo new > kept/a").await;
    let reviewer = reviewed(&stage, &mut chat, "Make noise", NOISE).await;
    let child = chat.session().await.turn.unwrap().children()[0];
    reviewer.verdict(true, "Loud.");
    chat.sees("✓ Goal achieved").await;
    chat.falls_idle().await;
    assert!(stored_bytes(&stage) > 1_000_000);

    stage.gateway.delete_session(chat.session().await.id).await.unwrap();
    assert!(stored_bytes(&stage) < 200_000, "{}", stored_bytes(&stage));
    assert_eq!(stage.gateway.records().session(child).await.unwrap(), None);
    errand(&mut other, "/rollback last", "kept/a").await;
    assert_eq!(read(&stage, "kept/a").unwrap(), "old");
}

#[tokio::test]
async fn old_checkpoints_are_pruned_unless_their_goal_is_unfinished() {
    let (stage, mut chat) = start().await;
    let mut other = stage.chat("other").await;
    turn(&stage, &mut other, "touch old").await;
    set_goal(&stage, &mut chat, "Work").await.run("touch needed");
    let _call = stage.agent.next().await;
    chat.ask("/stop", "Stopped").await;

    stage.gateway.keep_tidy(Some(Duration::from_secs(3600)));
    let mut changes = stage.gateway.session_changes();
    let idle = other.session().await.id;
    stage.clock.skip(Duration::from_secs(2 * 24 * 3600));
    while stage.gateway.records().session(idle).await.unwrap().is_some() {
        soon("the pruning", changes.changed()).await.unwrap();
    }
    errand(&mut chat, "/rollback all", "needed").await;
    assert_eq!((read(&stage, "needed"), read(&stage, "old").is_some()), (None, true));
}

#[tokio::test]
async fn a_full_store_drops_its_oldest_turns_and_goes_on_recording() {
    let (stage, mut chat) = start_with_disk_limit(4_000_000).await;
    for _ in 0..7 {
        turn(&stage, &mut chat, NOISE).await;
    }
    let kept = std::fs::read(stage.workspace().join("noise")).unwrap();
    turn(&stage, &mut chat, NOISE).await;
    assert!(stored_bytes(&stage) < 5_000_000);
    errand(&mut chat, "/rollback last", "noise").await;
    assert!(std::fs::read(stage.workspace().join("noise")).unwrap() == kept);
}

#[tokio::test]
async fn calls_that_find_the_store_full_together_delete_no_more_than_one_would() {
    let (stage, mut chat) = start_with_disk_limit(16_000_000).await;
    for _ in 0..15 {
        turn(&stage, &mut chat, NOISE).await;
    }
    let (mut chats, mut calls) = (Vec::new(), Vec::new());
    for number in 0..16 {
        let chat = stage.chat(&format!("other{number}")).await;
        chat.say("Go").await;
        chats.push(chat);
        calls.push(stage.agent.next().await);
    }
    std::fs::write(stage.workspace().join("noise"), rand::random_iter().take(1_000_000).collect::<Vec<u8>>())
        .unwrap();
    calls.into_iter().for_each(|call| call.run("true"));
    for _ in &chats {
        stage.agent.next().await.say("Ran it.");
    }
    for chat in &mut chats {
        chat.sees("Ran it.").await;
    }
    // Two rounds of pruning leave nine versions of the file, and the new one is the tenth.
    assert_eq!(stored_bytes(&stage) / 1_000_000, 10);
}

#[tokio::test]
#[ignore = "needs Landlock"]
async fn only_a_delete_that_cannot_be_undone_asks() {
    let setup = |files| Setup {
        tools: ToolsConfig::default(),
        settings: Settings {
            checkpoint_limits: Limits { files, ..Limits::default() },
            ..Settings::default()
        },
        ..Setup::default()
    };
    let (stage, mut chat) = start_with(setup(1000)).await;
    repository(&stage, "shop", '1');
    let files = [
        "shop/data/only",
        "shop/old/a",
        "shop/a.egg-info/a",
        "shop/node_modules/a/b",
        "shop/src/__pycache__/a.pyc",
    ];
    lay(&stage, &files.map(|name| (name, "")));
    lay(&stage, &[("shop/.gitignore", "data/\n")]);
    std::os::unix::fs::symlink("data", stage.workspace().join("shop/link")).unwrap();
    chat.ask("/cd shop", "now works").await;

    let asks = async |stage: &Stage, chat: &mut Chat, command: &str| {
        chat.say("Go").await;
        stage.agent.next().await.run(command);
        chat.sees("needs your approval").await;
        chat.ask("/stop", "Stopped").await;
    };
    for command in [
        "rm -rf .git",
        "rm -rf data",
        "rm -rf *",
        "rm -rf .g*",
        "rm -rf link/",
        "rm -r ../shop",
        "cd old && rm -rf ../data",
        "rm -r $X",
    ] {
        asks(&stage, &mut chat, command).await;
    }
    turn(&stage, &mut chat, "rm -rf node_modules old *.egg-info link missing 2>/dev/null; find . -name __pycache__ -exec rm -r {} +").await;
    errand(&mut chat, "/rollback last", "old/a").await;

    let (stage, mut chat) = restart(stage, setup(1)).await;
    chat.say("Go").await;
    stage.agent.next().await.run("rm -rf old");
    chat.sees("no way back").await;
    chat.sees("needs your approval").await;
    chat.progress(|progress| *progress == Progress::Ended).await;
}

#[tokio::test]
async fn rolling_back_a_move_keeps_what_no_checkpoint_held() {
    let (stage, mut chat) = start().await;
    let files = [
        ("p/.gitignore", "data/"),
        ("p/data/only.csv", "rows"),
        ("p/package.json", "{}"),
        ("p/dist/a.zip", "zip"),
    ];
    lay(&stage, &files);
    turn(&stage, &mut chat, "mv p q").await;
    let answer = errand(&mut chat, "/rollback last", "Restored: p/.gitignore, p/package.json").await;
    assert_has(
        &answer,
        &["Removed: q/.gitignore", "move it back): p/data", "the only copy): q/data/only.csv"],
    );
    assert!(read(&stage, "q/data/only.csv").is_some() && read(&stage, "q/dist/a.zip").is_some());
}

#[tokio::test]
async fn a_rollback_spans_nested_folders_and_takes_its_paths_one_after_another() {
    let (stage, mut chat) = start().await;
    lay(&stage, &[("p/a", "old"), ("p/b", "old"), (".env", "KEY=secret")]);
    turn(&stage, &mut chat, "echo 1 > p/a; cp .env copy").await;
    chat.ask("/cd p", "now works").await;
    turn(&stage, &mut chat, "echo 2 > a; echo 2 > b; touch c").await;
    let diff = errand(&mut chat, "/diff all", "Changed 4 files").await;
    assert!(diff.contains("copy (new)") && !diff.contains("secret"), "{diff}");
    errand(&mut chat, "/rollback last b", "Restored: b.").await;
    errand(&mut chat, "/rollback last c", "Removed: c.").await;
    assert!(!errand(&mut chat, "/rollback all", "Restored: p/a.").await.contains("Left alone"));
    assert_eq!(read(&stage, "p/a").unwrap(), "old");
}

#[tokio::test]
async fn a_goal_keeps_its_turn_numbers_past_a_rollback_and_answers_for_edits_from_the_folder_around_it() {
    let (stage, mut chat) = start().await;
    lay(&stage, &[("p/a", "")]);
    let call = set_goal(&stage, &mut chat, "Work\nfolder: p").await;
    call.run("touch one");
    reply(&stage, &mut chat, stage.agent.next().await, "One.").await.verdict(false, "No.");
    chat.sees("↻").await;
    let _call = stage.agent.next().await;
    chat.ask("/stop", "Stopped").await;
    errand(&mut chat, "/rollback last", "Removed: one.").await;
    chat.ask("/cd .", "now works").await;
    turn(&stage, &mut chat, "echo 1 > p/a; touch elsewhere").await;
    chat.ask("/goal resume", "resumed").await;
    claim(&stage, &mut chat, stage.agent.next().await, "touch two").await;
    stage.reviewer.next().await.verdict(true, "Yes.");
    assert_has(&chat.sees("✓ Goal achieved").await, &["Changed 2 files", "• a (+1 −0)", "• two"]);
    chat.falls_idle().await;
    errand(&mut chat, "/diff 2", "two (new").await;
}

#[tokio::test]
async fn a_document_that_another_chat_wrote_meanwhile_is_marked_and_not_sent() {
    let (stage, mut chat) = start_with_meeting_place().await;
    let (began, go_on) = (fifo(&stage, "meet/began"), fifo(&stage, "meet/go-on"));
    let command = format!("cat {} {}; echo a > mine.md", began.display(), go_on.display());
    set_goal(&stage, &mut chat, "Write").await.run(&command);
    meet(&began).await;
    turn(&stage, &mut stage.chat("other").await, "echo 90k > salary.md").await;
    meet(&go_on).await;
    reply(&stage, &mut chat, stage.agent.next().await, "Done.").await.verdict(true, "Yes.");
    stage.reviewer.next().await.verdict(true, "Yes.");
    chat.sees("salary.md (new, +1), perhaps by somebody else").await;
    assert_eq!(chat.session().await.goal.unwrap().receipt().unwrap().documents, ["mine.md"]);
}
