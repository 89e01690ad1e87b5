//! Files in a stage's workspace, and turns that change them.

use std::fs;

use tenax_testkit::{Call, Chat, Stage};

use crate::{reply, set_goal};

pub fn lay(stage: &Stage, files: &[(&str, &str)]) {
    for (name, content) in files {
        let path = stage.workspace().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
}

pub fn read(stage: &Stage, name: &str) -> Option<String> {
    fs::read_to_string(stage.workspace().join(name)).ok()
}

/// Makes as much of a git repository as Tenax looks at, with HEAD at a commit of one repeated digit.
pub fn repository(stage: &Stage, folder: &str, digit: char) {
    let (head, branch) = (format!("{folder}/.git/HEAD"), format!("{folder}/.git/refs/heads/main"));
    lay(stage, &[(&head, "ref: refs/heads/main\n"), (&branch, &digit.to_string().repeat(40))]);
    fs::create_dir_all(stage.workspace().join(folder).join(".git/objects")).unwrap();
}

/// Plays a plain turn that runs `command`, and returns what the model read of it.
pub async fn turn(stage: &Stage, chat: &mut Chat, command: &str) -> String {
    chat.say("Go").await;
    stage.agent.next().await.run(command);
    let call = stage.agent.next().await;
    let result = call.prompt().to_owned();
    call.say("Ran it.");
    chat.sees("Ran it.").await;
    chat.falls_idle().await;
    result
}

/// Has the agent run `command` in answer to `call` and claim success, and has the judge believe it.
pub async fn claim(stage: &Stage, chat: &mut Chat, call: Call, command: &str) {
    call.run(command);
    reply(stage, chat, stage.agent.next().await, "All green.").await.verdict(true, "It is green.");
}

/// Sets a goal whose first turn runs `command`, and gives the reviewer's first call.
pub async fn reviewed(stage: &Stage, chat: &mut Chat, brief: &str, command: &str) -> Call {
    let call = set_goal(stage, chat, brief).await;
    claim(stage, chat, call, command).await;
    stage.reviewer.next().await
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
