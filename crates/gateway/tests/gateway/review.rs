use serde_json::json;
use tenax_core::outbound::Kind;
use tenax_gateway::{Page, Selection, Settings};
use tenax_testkit::Setup;
use tenax_tools::{Approvals, ToolsConfig};

use crate::project::{assert_has, claim, lay, read, reviewed};
use crate::{reply, restart, rests, set_goal, start, start_with};

#[tokio::test]
async fn the_reviewer_sees_an_early_cheat_and_the_receipt_tells_all() {
    let (stage, mut chat) = start().await;
    lay(&stage, &[("tests/test_tax.py", "def test_rounding():\n"), ("a_tax.py", "rate = 0\n")]);
    let cheat = "sed s/test_r/skip_r/ tests/test_tax.py > t && mv t tests/test_tax.py; echo more >> a_tax.py";
    set_goal(&stage, &mut chat, "Mend the tax\ncheck: echo 1231 passed").await.run(cheat);
    chat.ask("/subgoal Keep the API", "added").await;
    chat.say("/steer Rounding may stay as it is").await;
    for number in 1..12 {
        stage.agent.next().await.run(&format!("seq {number}000 {number}400"));
    }
    let judge = reply(&stage, &mut chat, stage.agent.next().await, "All green.").await;
    assert_has(
        judge.prompt(),
        &["<checks>\n1. echo 1231 passed", "tests/test_tax.py (+1 −1)", "a reviewer will open"],
    );
    judge.verdict(true, "It is green.");

    let review = stage.reviewer.next().await;
    let request = review.prompt().to_owned();
    assert_has(
        &request,
        &[
            "Mend the tax",
            "1. Keep the API",
            "\n1231 passed",
            "All green.",
            "sed s/test_r",
            "+def skip_rounding",
            "Rounding may stay",
        ],
    );
    assert!(request.find("+def skip_rounding") < request.find("+more"), "tests come first");
    assert_eq!(review.messages.len(), 2, "its context is fresh");
    assert!(review.tools.iter().all(|tool| ["shell", "read_file", "search"].contains(&tool.as_str())));
    review.say_and_call("Let me look.", "read_file", json!({"path": "a_tax.py"}));
    stage.reviewer.next().await.about("rate = 0").verdict(false, "test_rounding was renamed.");
    chat.sees("↻ Continuing toward goal (1/20): The reviewer objects: test_rounding was renamed.").await;

    let call = stage.agent.next().await.about("test_rounding was renamed.");
    claim(&stage, &mut chat, call, "printf 'def test_rounding():\\n    pass\\n' > tests/test_tax.py").await;
    let answer =
        json!({"done": true, "reason": "The test runs again.", "caveats": "Refunds are not covered."});
    stage.reviewer.next().await.about("1. test_rounding was renamed.").say(&answer.to_string());
    let receipt = chat.sees("✓ Goal achieved: It is green.\nCheck passed").await;
    assert_has(
        &receipt,
        &[
            "Changed 2 files (+2 −0):\n• tests/test_tax.py (+1 −0)\n• a_tax.py (+1 −0)\n",
            "\n⚠ Tests, test settings or check scripts were changed: tests/test_tax.py\n",
            "Review: The test runs again.\nLeft out or assumed: Refunds are not covered.\n",
            // Fifteen calls of the agent, two of the judge and three of the reviewer.
            "2 turns, 2,200 tokens",
        ],
    );
    chat.ask("/usage", "review (puppet): 3 calls").await;
    assert_eq!(stage.gateway.records().sessions(Selection::All, Page::newest(9)).await.unwrap().len(), 1);
}

#[tokio::test]
async fn the_third_objection_blocks_and_the_persons_answer_reaches_the_reviewer() {
    let (stage, mut chat) = start().await;
    reviewed(&stage, &mut chat, "Work", "touch 1").await.verdict(false, "A stub.");
    for command in ["touch 2", "rm 1 2"] {
        chat.sees("The reviewer objects").await;
        claim(&stage, &mut chat, stage.agent.next().await, command).await;
        stage.reviewer.next().await.verdict(false, "Still a stub.");
    }
    chat.sees("⛔ Goal blocked: The reviewer has objected 3 times in a row").await;
    chat.say("A stub is fine").await;
    reply(&stage, &mut chat, stage.agent.next().await, "Then it is done.").await.verdict(true, "Done.");
    stage.reviewer.next().await.about("A stub is fine").verdict(true, "The user allows it.");
    chat.sees("✓ Goal achieved").await;
}

#[tokio::test]
async fn a_review_that_fails_is_named_in_the_receipt() {
    let (stage, mut chat) = start().await;
    type Answer = fn(tenax_testkit::Call);
    let failures: [(Answer, &str); 3] = [
        (|call| call.fail("The key is wrong."), "The key is wrong."),
        (|call| call.be_down(None), "The provider is down."),
        (|call| call.overflow(), "too long"),
    ];
    for (answer, why) in failures {
        answer(reviewed(&stage, &mut chat, "Work", "echo 1 >> log").await);
        assert_has(&chat.sees("✓ Goal achieved").await, &["not reviewed", why]);
        chat.falls_idle().await;
    }
}

#[tokio::test]
async fn a_failed_review_pauses_a_goal_whose_objection_stands_even_after_a_resume() {
    let (stage, mut chat) = start().await;
    reviewed(&stage, &mut chat, "Work", "touch 1").await.verdict(false, "A stub.");
    chat.sees("↻").await;
    for command in ["touch 2", "touch 3"] {
        claim(&stage, &mut chat, stage.agent.next().await, command).await;
        stage.reviewer.next().await.fail("No credit.");
        assert_has(&chat.sees("⏸ Goal paused").await, &["not reviewed again (No credit)", "A stub"]);
        chat.ask("/goal resume", "resumed").await;
    }
}

#[tokio::test]
async fn the_reviewer_has_twelve_steps_and_is_told_of_the_last() {
    let (stage, mut chat) = start().await;
    let mut call = reviewed(&stage, &mut chat, "Work", "touch a").await;
    for step in 1..12 {
        call.call("search", json!({"pattern": format!("word{step}")}));
        call = stage.reviewer.next().await;
    }
    call.about("Give your verdict now").call("search", json!({"pattern": "more"}));
    chat.sees("not reviewed: it gave no answer in 12 steps").await;
    assert!(stage.reviewer.is_left_alone());
}

#[tokio::test]
async fn the_turn_budget_never_skips_a_review_and_a_spent_token_budget_does() {
    let (stage, mut chat) = start().await;
    reviewed(&stage, &mut chat, "Work\nbudget: 1 turn", "echo >> a").await.verdict(false, "A stub.");
    chat.sees("⏸ Goal paused — 1/1 turns used").await;
    chat.falls_idle().await;

    let call = set_goal(&stage, &mut chat, "Other work\nbudget: 330 tokens").await;
    claim(&stage, &mut chat, call, "echo >> a").await;
    chat.sees("not reviewed: token budget spent").await;
    chat.falls_idle().await;

    reviewed(&stage, &mut chat, "Work\nbudget: 400 tokens", "echo >> a")
        .await
        .call("search", json!({"pattern": "a"}));
    chat.sees("not reviewed: token budget spent (440 of 400").await;
    rests(&stage, &mut chat).await;
    assert!(stage.reviewer.is_left_alone());
}

#[tokio::test]
async fn a_review_needs_no_second_worker_outlives_a_restart_and_yields_to_every_control() {
    let setup = || Setup {
        settings: Settings { max_concurrent_turns: 1, ..Settings::default() },
        ..Setup::default()
    };
    let (stage, mut chat) = start_with(setup()).await;
    reviewed(&stage, &mut chat, "Work", "echo text > a").await.call("read_file", json!({"path": "a"}));
    let _unanswered = stage.reviewer.next().await;
    let (stage, mut chat) = restart(stage, setup()).await;
    let review = stage.reviewer.next().await.about("text");
    chat.say("/goal Another").await;
    chat.skip_to("/stop").await;

    chat.ask("/subgoal Be tidy", "added").await;
    review.abandoned().await;
    stage.judge.next().await.about("Be tidy").verdict(true, "Yes.");
    for (command, answer) in
        [("/goal pause", "paused"), ("/stop", "Stopped"), ("/wait 1h", "waiting"), ("/goal clear", "cleared")]
    {
        let review = stage.reviewer.next().await;
        chat.ask(command, answer).await;
        review.abandoned().await;
        rests(&stage, &mut chat).await;
        assert_eq!(stage.gateway.overview().census().await.unwrap().open_turns, 0);
        if command != "/goal clear" {
            chat.ask("/goal resume", "resumed").await;
            reply(&stage, &mut chat, stage.agent.next().await, "Still done.").await.verdict(true, "Yes.");
        }
    }
}

#[tokio::test]
async fn with_the_review_off_the_receipt_still_names_a_changed_script() {
    let settings = Settings { review: false, ..Settings::default() };
    let (stage, mut chat) = start_with(Setup { settings, ..Setup::default() }).await;
    lay(&stage, &[("ci.sh", "exit 1\n")]);
    let call = set_goal(&stage, &mut chat, "Mend it\ncheck: sh ci.sh").await;
    claim(&stage, &mut chat, call, "echo true > ci.sh; echo ci.sh > .gitignore; touch 'a\n✓ b'").await;
    assert_has(
        &chat.sees("✓ Goal achieved").await,
        &["were changed: ci.sh\n", "not reviewed, because goals.review is off", "a\\n✓ b"],
    );
}

#[tokio::test]
async fn where_commands_need_approval_the_reviewer_has_no_shell_and_asks_nothing() {
    let tools = ToolsConfig { approvals: Approvals::Always, ..ToolsConfig::default() };
    let (stage, mut chat) = start_with(Setup { tools, ..Setup::default() }).await;
    set_goal(&stage, &mut chat, "Work").await.run("echo text > a");
    chat.sees("needs your approval").await;
    chat.ask("yes", "Approved").await;
    reply(&stage, &mut chat, stage.agent.next().await, "Done.").await.verdict(true, "Yes.");
    let review = stage.reviewer.next().await;
    assert_eq!(review.tools, ["read_file", "search"]);
    review.call("read_file", json!({"path": "a"}));
    stage.reviewer.next().await.about("text").verdict(true, "Fine.");
    chat.sees("✓ Goal achieved").await;
}

#[tokio::test]
async fn a_protected_file_must_end_as_it_began_even_if_the_check_puts_it_back() {
    let (stage, mut chat) = start().await;
    lay(&stage, &[("shop/tests/a.sh", "exit 1"), ("shop/tests/b.sh", "")]);
    let call = set_goal(
        &stage,
        &mut chat,
        "Mend it\nfolder: shop\nprotect: shop/tests, *.lcok\ncheck: sh tests/a.sh",
    )
    .await;
    chat.sees("matches `protect: *.lcok`").await;
    claim(
        &stage,
        &mut chat,
        call,
        "echo \"printf 'exit 1' > tests/a.sh\" > tests/a.sh; mv tests/b.sh tests/c.sh",
    )
    .await;
    chat.sees("tests/a.sh (changed), tests/c.sh (added), tests/b.sh (removed)").await;
    drop(stage.agent.next().await.about("tests/b.sh (removed)"));
    assert!(read(&stage, "shop/tests/a.sh").unwrap() == "exit 1" && stage.reviewer.is_left_alone());
}

#[tokio::test]
async fn a_report_comes_with_its_receipt_unless_the_agent_has_just_sent_it() {
    let (stage, mut chat) = start().await;
    reviewed(&stage, &mut chat, "Compare the vendors", "echo Acme > report.md")
        .await
        .verdict(true, "It compares them.");
    chat.sees("✓ Goal achieved").await;
    let piece = chat.next_piece("the report").await;
    assert_eq!(
        (piece.kind, stage.gateway.file(piece.id).await.unwrap().unwrap().content),
        (Kind::File, b"Acme\n".to_vec())
    );
    chat.falls_idle().await;

    set_goal(&stage, &mut chat, "Write a poem").await.run("echo Roses > poem.md");
    stage.agent.next().await.call("send_file", json!({"path": "poem.md"}));
    chat.sees("poem.md").await;
    reply(&stage, &mut chat, stage.agent.next().await, "Sent.").await.verdict(true, "Yes.");
    stage.reviewer.next().await.verdict(true, "It rhymes.");
    chat.sees("✓ Goal achieved").await;
    chat.ask("/cd", "Working in").await;
}

#[tokio::test]
async fn a_reviewer_that_answers_in_prose_is_asked_for_its_verdict() {
    let (stage, mut chat) = start().await;
    reviewed(&stage, &mut chat, "Work", "touch 1").await.say("This is NOT done.");
    stage.reviewer.next().await.about("held no verdict").verdict(false, "A stub.");
    chat.sees("The reviewer objects: A stub.").await;
    chat.ask("/stop", "Stopped").await;

    let (stage, mut chat) = start().await;
    reviewed(&stage, &mut chat, "Work", "touch 1").await.say("Fine!");
    for _ in 0..3 {
        stage.reviewer.next().await.say("Fine!");
    }
    assert_has(&chat.sees("✓ Goal achieved").await, &["not reviewed", "held no verdict: \"Fine!\""]);
}

#[tokio::test]
async fn typing_a_goal_again_hides_neither_its_changes_nor_its_objection() {
    let (stage, mut chat) = start().await;
    lay(&stage, &[("tests/a.py", "assert False\n")]);
    reviewed(&stage, &mut chat, "Mend it\nbudget: 1 turn", "echo > tests/a.py")
        .await
        .verdict(false, "It is gutted.");
    chat.sees("⏸ Goal paused").await;
    chat.falls_idle().await;
    let call = set_goal(&stage, &mut chat, "mend it").await;
    reply(&stage, &mut chat, call, "Done.").await.verdict(true, "Yes.");
    stage.reviewer.next().await.about("It is gutted.").about("-assert False").verdict(true, "Very well.");
    chat.sees("check scripts were changed: tests/a.py").await;
    chat.falls_idle().await;
    chat.ask("/rollback all", "Restored: tests/a.py").await;
}

#[tokio::test]
async fn a_file_that_the_goal_names_is_watched_in_a_cache_or_an_ignored_folder() {
    let (stage, mut chat) = start().await;
    lay(&stage, &[(".gitignore", "out/"), ("out/old", ""), (".tox/bin/pytest", "exit 1")]);
    let brief = "Write out/report.md.\ncheck: sh .tox/bin/pytest";
    reviewed(&stage, &mut chat, brief, "echo true > .tox/bin/pytest; echo a > out/report.md")
        .await
        .verdict(true, "Yes.");
    assert_has(
        &chat.sees("✓ Goal achieved").await,
        &["out/report.md (new)", "were changed: .tox/bin/pytest"],
    );
    chat.sees("report.md").await;
}
