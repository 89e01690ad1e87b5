use tenax_core::transcript::Message;
use tenax_testkit::Setup;
use tenax_tools::ToolsConfig;

use crate::project::{assert_has, claim, lay, read, repository, turn};
use crate::{reply, restart, rests, set_goal, start};

#[tokio::test]
async fn a_goal_works_and_is_checked_in_its_folder_and_its_first_turn_says_so() {
    let (stage, mut chat) = start().await;
    lay(&stage, &[("shop/AGENTS.md", "Prices are in cents."), ("done", "")]);
    let set =
        chat.ask("/goal Finish it\nFolder: Shop/\ncheck: test -f done\nbudget: 7 turns", "Goal set").await;
    assert!(set.contains("Folder: ") && set.contains("workspace/shop"), "{set}");
    let call = stage.agent.next().await;
    assert_has(
        call.prompt(),
        &["Finish it\n", "7 turns", "fresh shell in", "workspace/shop", "1. test -f done"],
    );
    assert!(matches!(&call.messages[0], Message::System { text } if text.contains("Prices are in cents.")));

    reply(&stage, &mut chat, call, "Nothing to do.").await.verdict(true, "It says so.");
    assert_has(&chat.sees("The check `test -f done` failed").await, &["fresh shell in", "workspace/shop"]);
    claim(&stage, &mut chat, stage.agent.next().await, "touch done").await;
    stage.reviewer.next().await.verdict(true, "It is there.");
    chat.sees("✓ Goal achieved").await;
    assert!(read(&stage, "shop/done").is_some());
    chat.falls_idle().await;
    assert!(
        turn(&stage, &mut chat, "pwd").await.contains("workspace\n"),
        "the chat's own folder is unchanged"
    );
}

#[tokio::test]
async fn cd_moves_the_shell_tells_the_model_and_outlasts_new_and_undo() {
    let (stage, mut chat) = start().await;
    lay(&stage, &[("shop/AGENTS.md", "Prices are in cents."), ("blog/a", "")]);
    turn(&stage, &mut chat, "cd blog").await;
    chat.ask("/cd “shop”", "workspace/shop").await;
    for _ in 0..2 {
        chat.say("Where are you?").await;
        let call = stage.agent.next().await.about("Where are you?");
        assert_has(&format!("{:?}", call.messages), &["Prices are in cents."]);
        call.run("pwd");
        stage.agent.next().await.about("workspace/shop\n").say("There.");
        chat.sees("There.").await;
        chat.falls_idle().await;
        chat.ask("/undo", "/rollback").await;
    }
    chat.ask("/new", "new session").await;
    chat.ask("/cd", "workspace/shop").await;
    chat.ask("/cd ..", "workspace.").await;
}

#[tokio::test]
async fn a_folder_of_write_paths_is_not_called_a_part_of_the_workspace() {
    let (stage, _) = start().await;
    let outside = stage.home().join("outside");
    std::fs::create_dir(&outside).unwrap();
    lay(&stage, &[("shop/a", "")]);
    let tools = ToolsConfig { write_paths: vec![outside.clone()], ..Setup::default().tools };
    let (stage, mut chat) = restart(stage, Setup { tools, ..Setup::default() }).await;
    chat.ask("/cd shop", "The rest of the workspace").await;
    chat.ask(&format!("/cd {}", outside.display()), "It is outside the workspace").await;
    drop(set_goal(&stage, &mut chat, "Tidy").await.about("It is outside the workspace"));
}

#[tokio::test]
async fn a_folder_that_cannot_be_worked_in_is_refused_with_its_cure() {
    let (stage, mut chat) = start().await;
    lay(&stage, &[("shop/a.txt", "")]);
    std::os::unix::fs::symlink(stage.home(), stage.workspace().join("link")).unwrap();
    chat.ask("/cd shpo", "Did you mean shop?").await;
    chat.ask("/cd shop/a.txt", "is a file").await;
    for outside in ["..", "link", "/etc"] {
        chat.ask(&format!("/cd {outside}"), "outside the workspace").await;
    }
    chat.ask("/goal Go\nfolder: blog", "No goal was set. There is no folder \"blog\"").await;
    chat.ask("/goal Go\nprotect: ../a", "No goal was set. Tenax can't protect").await;

    chat.ask("/cd shop", "now works in").await;
    std::fs::remove_dir_all(stage.workspace().join("shop")).unwrap();
    std::os::unix::fs::symlink(stage.home(), stage.workspace().join("shop")).unwrap();
    chat.ask("Hello", "is gone, or has become a link").await;
    rests(&stage, &mut chat).await;
}

#[tokio::test]
async fn goals_take_turns_in_a_repository_through_pauses_waits_and_a_restart() {
    let (stage, mut first) = start().await;
    repository(&stage, "shop", '1');
    lay(&stage, &[("shop/docs/a.md", "")]);
    let (mut second, mut third) = (stage.chat("second").await, stage.chat("third").await);
    let running = set_goal(&stage, &mut first, "Mend the tax\nfolder: shop").await;
    for (chat, brief) in
        [(&mut second, "/goal Write the docs\nfolder: shop/docs"), (&mut third, "/goal Tidy\nfolder: shop")]
    {
        chat.ask(brief, "Goal set").await;
        chat.sees("where the goal \"Mend the tax\" is at work").await;
    }

    // The paused goal's last turn is still at work in the repository.
    first.ask("/goal pause", "paused").await;
    second.ask("/goal status", "waiting for the repository").await;
    assert!(stage.agent.is_left_alone());
    running.say("Half done.");
    second.sees("the repository is free").await;
    drop(stage.agent.next().await.about("Write the docs"));
    third.ask("/goal status", "\"Write the docs\" is at work").await;

    let (stage, mut first) = restart(stage, Default::default()).await;
    let (mut second, mut third) = (stage.chat("second").await, stage.chat("third").await);
    let running = stage.agent.next().await.about("Write the docs");
    first.say("/goal resume").await;
    first.skip_to("\"Write the docs\" is at work").await;
    second.say("/wait 1h").await;
    running.say("Later.");
    // The oldest goal goes first.
    drop(stage.agent.next().await.about("Mend the tax"));
    first.say("/stop").await;
    third.skip_to("the repository is free").await;
    drop(stage.agent.next().await.about("Tidy"));
    second.skip_to("Later.").await;
}

#[tokio::test]
async fn the_answer_to_a_blocked_goal_is_heard_even_if_its_repository_has_been_taken() {
    let (stage, mut chat) = start().await;
    repository(&stage, ".", '1');
    let call = set_goal(&stage, &mut chat, "Deploy").await;
    reply(&stage, &mut chat, call, "Where to?")
        .await
        .say(r#"{"done": true, "blocked": true, "reason": "No host."}"#);
    chat.sees("⛔").await;
    let _running = set_goal(&stage, &mut stage.chat("other").await, "Refactor").await;
    chat.ask("To staging", "\"Refactor\" is at work").await;
    let call = stage.agent.next().await.about("To staging");
    assert!(
        call.messages
            .iter()
            .any(|it| matches!(it, Message::User { text } if text.contains("change nothing there")))
    );
    call.say("I will.");
    chat.sees("I will.").await;
    rests(&stage, &mut chat).await;
}

#[tokio::test]
async fn goals_that_share_another_folder_run_side_by_side_and_are_told_of_each_other() {
    let (stage, mut first) = start().await;
    lay(&stage, &[("notes/a", ""), ("notes2/a", "")]);
    let running = set_goal(&stage, &mut first, "Sort the notes\nfolder: notes").await;
    let apart = set_goal(&stage, &mut stage.chat("apart").await, "Count\nfolder: notes2").await;
    assert!(!apart.prompt().contains("Sort the notes"));
    let _around =
        set_goal(&stage, &mut stage.chat("around").await, "Spell-check all").await.about("Sort the notes");
    reply(&stage, &mut first, running, "One.").await.verdict(false, "More.");
    drop(stage.agent.next().await.about("Spell-check all"));
}
