use std::time::Duration;

use reqwest::Method;
use serde_json::json;
use tenax_core::ids::SessionId;
use tenax_core::usage::Usage;
use tenax_store::{Purpose, usage};
use tenax_testkit::{Puppet, Stage};

use crate::server::{Events, Server, wary};

pub async fn page(server: &Server, path: &str, status: u16) -> String {
    let response = server.request(Method::GET, path).send().await.unwrap();
    assert_eq!(response.status(), status, "{path}");
    let policy = response.headers()["content-security-policy"].to_str().unwrap();
    assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{policy}");
    response.text().await.unwrap()
}

#[track_caller]
pub fn shows_in_order(mut html: &str, parts: &[&str]) {
    for part in parts {
        html = html.split_once(part).unwrap_or_else(|| panic!("{part:?} is not in the rest: {html}")).1;
    }
}

async fn changes(server: &Server) -> Events {
    Events::open(server.request(Method::GET, "/api/events")).await
}

#[tokio::test]
async fn empty_pages_say_what_to_do_and_bad_addresses_say_why() {
    let server = Server::start().await;
    for (path, status, words) in [
        ("/", 200, "Set the first goal"),
        ("/sessions", 200, "Start a chat"),
        ("/chat", 200, "Talk to your agent"),
        ("/schedules", 200, "remind me tomorrow"),
        ("/usage", 200, "Set a goal"),
        ("/platforms", 200, "TELEGRAM_BOT_TOKEN"),
        ("/sessions/1", 404, "no session 1"),
        ("/goals/lost", 404, "no such state"),
        ("/usage?days=0", 400, "7, 30, 90"),
        ("/sessions?page=0", 400, "page"),
    ] {
        shows_in_order(&page(&server, path, status).await, &["<main", words]);
    }
}

#[tokio::test]
async fn goals_that_need_a_person_come_first_however_old_they_are() {
    let server = Server::on(Stage::start(wary()).await).await;
    let (stage, mut changes) = (&server.stage, changes(&server).await);
    server.say("api:a", "/goal Clean up").await;
    stage.agent.next().await.run("rm junk");
    changes.skip_to("rm junk").await;
    server.say("api:b", "/goal Deploy").await;
    stage.agent.next().await.say("I have no key.");
    stage.judge.next().await.say(r#"{"done": true, "blocked": true, "reason": "It needs a key."}"#);
    changes.skip_to("It needs a key.").await;
    server.say("api:c", "/goal Count\nbudget: 4 turns").await;
    stage.play_turn("One.", false, "More to go.").await;
    changes.skip_to("More to go.").await;
    server.say("api:d", "/goal Rest").await;
    server.say("api:d", "/stop").await;

    let needs = ["<title>(2)", "Needs you", "Clean up", "rm junk", "Approve", "Deploy", "It needs a key."];
    let others = ["Under way", "Count", "More to go.", r#"value="25""#, "Pause", "At rest", "Rest", "Resume"];
    let html = page(&server, "/", 200).await;
    shows_in_order(&html, &[&needs[..], &others].concat());
    assert_eq!(html.matches(">Clean up<").count(), 1);
}

#[tokio::test]
async fn a_goals_page_tells_its_story_and_usage_adds_it_up() {
    let server = Server::start().await;
    let mut changes = changes(&server).await;
    let id = server.say("api:a", "/goal Make it\ncheck: test -f made").await["session"]["goal"]["id"].take();
    server.stage.play_turn("It is **made**.", true, "So it says.").await;
    server.stage.agent.next().await.run("touch made; echo $((6 * 7))");
    server.stage.play_turn("Now it is.", true, "It is there.").await;
    server.stage.reviewer.next().await.verdict(true, "So it is.");
    changes.skip_to("achieved").await;

    let outcome = ["Goal achieved", "passed", "So it is.", "660 tokens, $0.06", "Changed files"];
    let story = ["<strong>made</strong>", "Turn 1", "failed, exit status 1", "touch made", ">42", "Turn 2"];
    let facts = ["Tokens by turn", "Turn 2: 440 tokens"];
    shows_in_order(
        &page(&server, &format!("/goals/{id}"), 200).await,
        &[&outcome[..], &story, &facts].concat(),
    );
    shows_in_order(
        &page(&server, "/usage", 200).await,
        &["$0.06", "660", "By model", "puppet", "By platform", "api"],
    );
}

#[tokio::test]
async fn what_tenax_tells_the_agent_is_folded_away_and_not_shown_as_the_users() {
    let server = Server::start().await;
    let mut events = Events::open(server.request(Method::GET, "/api/chats/api:a/events")).await;
    let id = server.say("api:a", "/goal Count").await["session"]["id"].take();
    server.stage.play_turn("One.", false, "More.").await;
    server.stage.play_turn("Two.", true, "Both.").await;
    events.skip_to("Goal achieved").await;
    server.say("api:a", "/compact").await;
    server.stage.agent.next().await.say("I counted.");
    events.skip_to("Compacted").await;

    let html = page(&server, &format!("/sessions/{id}"), 200).await;
    shows_in_order(&html, &["<summary>Continuing toward", "Two.", "<summary>A summary", "I counted."]);
    assert_eq!(html.matches(r#"class="prompt""#).count(), 1);
}

#[tokio::test]
async fn markup_from_a_user_a_model_or_a_tool_stays_text_on_every_page() {
    let server = Server::on(Stage::start(wary()).await).await;
    let (stage, mut changes) = (&server.stage, changes(&server).await);
    let (markup, name) = (r#""'><blink>"#, "%22%27%3E%3Cblink%3E");
    server.say(&format!("api:{name}"), &format!("/goal {markup}\ncheck: `{markup}`")).await;
    stage.agent.next().await.say_and_call(markup, markup, json!({ markup: markup }));
    stage.play_turn(markup, true, markup).await;
    stage.agent.next().await.run(markup);
    let (_, session) = changes.skip_to("expires_at").await;

    let own = [format!("/sessions/{}", session["id"]), format!("/chat/{name}")];
    let goal = format!("/goals/{}", session["goal"]["id"]);
    for path in ["/", "/goals/approval", "/sessions", &own[0], &own[1], &goal] {
        let html = page(&server, path, 200).await;
        assert!(html.contains("&#60;blink&#62;") && !html.contains("<blink"), "{path}: {html}");
    }
}

#[tokio::test]
async fn a_group_that_overflows_the_first_page_has_a_page_of_its_own() {
    let server = Server::start().await;
    for number in 0..13 {
        server.say(&format!("api:{number}"), "/goal Work").await;
    }
    let (first, own) = (page(&server, "/", 200).await, page(&server, "/goals/active", 200).await);
    shows_in_order(&first, &["12+", "All that are active"]);
    assert_eq!([first, own].map(|html| html.matches("<article").count()), [12, 13]);
}

#[tokio::test]
async fn a_withdrawn_turn_leaves_the_timeline_and_the_history() {
    let server = Server::start().await;
    let mut events = Events::open(server.request(Method::GET, "/api/chats/api:a/events")).await;
    let mut id = json!(null);
    for (prompt, reply) in [("one", "Kept."), ("two", "Regretted.")] {
        id = server.say("api:a", prompt).await["session"]["id"].take();
        server.stage.agent.next().await.say(reply);
        events.skip_to(reply).await;
        events.skip_to("idle").await;
    }
    server.say("api:a", "/undo").await;
    let history = server.get(&format!("/api/sessions/{id}/messages")).await.to_string();
    for text in [history, page(&server, "/chat/a", 200).await] {
        assert!(
            text.contains("Kept.") && text.contains("Withdrew") && !text.contains("Regretted."),
            "{text}"
        );
    }
}

#[tokio::test]
async fn a_sum_with_an_unpriced_call_says_at_least_and_outlives_its_session() {
    let server = Server::start().await;
    let mut changes = changes(&server).await;
    let id = server.say("api:a", "/goal Make it").await["session"]["id"].as_i64().unwrap();
    server.stage.play_turn("It is made.", true, "So it says.").await;
    changes.skip_to("achieved").await;
    let (unpriced, now) = (Usage { cost: None, ..Puppet::USAGE }, server.stage.gateway.now());
    let recorded = server.stage.store.write(move |tx| {
        Box::pin(usage::record_call(tx, SessionId(id), None, Purpose::Agent, "puppet", unpriced, now))
    });
    recorded.await.unwrap();
    let report = server.say("api:a", "/usage").await.to_string();
    shows_in_order(
        &report,
        &["330 tokens; at least $0.02", "20 out, at least $0.01", "10 out, cost unknown"],
    );

    let rows = server.get("/api/usage").await;
    assert_eq!(
        (&rows[0]["dollars"], &rows[0]["unpriced"], &rows[1]["unpriced"]),
        (&json!(0.01), &json!(true), &json!(false))
    );
    let deletion = server.request(Method::DELETE, &format!("/api/sessions/{id}")).send().await.unwrap();
    assert!(deletion.status().is_success());
    assert_eq!(server.get("/api/usage").await, rows);
    shows_in_order(&page(&server, "/usage", 200).await, &["at least $0.02", "puppet, at least $0.02"]);
}

#[tokio::test]
async fn a_child_agent_takes_the_place_of_the_call_that_started_it() {
    let server = Server::start().await;
    let mut events = Events::open(server.request(Method::GET, "/api/chats/api:a/events")).await;
    server.say("api:a", "Get help").await;
    // The blank task starts no child, so its call stays.
    let calls = [" ", "Count the sheep"].map(|task| ("delegate", json!({ "task": task })));
    server.stage.agent.next().await.call_all("", calls);
    let working = server.stage.child.next().await;
    let running = page(&server, "/chat/a", 200).await;
    shows_in_order(&running, &["<b>delegate</b>", "<b>Child agent</b>", "Count the sheep", "Running"]);

    working.say("There are nine.");
    server.stage.agent.next().await.say("All counted.");
    events.skip_to("All counted.").await;
    let ended = page(&server, "/chat/a", 200).await;
    shows_in_order(&ended, &["<b>Child agent</b>", "There are nine.", "All counted."]);
    assert_eq!([running, ended].map(|html| html.matches(r#"<details class="call"#).count()), [2, 2]);
}

#[tokio::test]
async fn what_an_error_has_in_backticks_is_shown_as_escaped_code() {
    let server = Server::start().await;
    let mut events = Events::open(server.request(Method::GET, "/api/chats/api:a/events")).await;
    let id = server.say("api:a", "Hello").await["session"]["id"].take();
    server.stage.agent.next().await.fail("Run `mend <key>` first.");
    events.skip_to("mend <key>").await;
    for path in ["/chat/a".to_owned(), format!("/sessions/{id}")] {
        shows_in_order(&page(&server, &path, 200).await, &["Run <code>mend &#60;key&#62;</code> first."]);
    }
}

#[tokio::test]
async fn a_request_to_save_a_skill_offers_no_always() {
    let server = Server::on(Stage::start(wary()).await).await;
    let (stage, mut changes) = (&server.stage, changes(&server).await);
    server.say("api:a", "Clean up").await;
    stage.agent.next().await.run("rm junk");
    changes.skip_to("rm junk").await;
    server.say("api:b", "Save that as a skill").await;
    let skill = json!({"name": "tea", "description": "Make tea", "steps": "Boil water."});
    stage.agent.next().await.call("save_skill", skill);
    changes.skip_to("adds the skill tea").await;

    let (command, skill) = (page(&server, "/chat/a", 200).await, page(&server, "/chat/b", 200).await);
    shows_in_order(&command, &[">Approve<", ">Always<", ">Deny<"]);
    shows_in_order(&skill, &["Boil water.", ">Approve<", ">Deny<"]);
    assert!(!skill.contains(">Always<"), "{skill}");
}

#[tokio::test]
async fn a_goals_time_runs_on_during_a_model_call_and_is_billed_once() {
    let server = Server::start().await;
    let mut changes = changes(&server).await;
    let id = server.say("api:a", "/goal Think").await["session"]["goal"]["id"].take();
    let (thinking, own_page) = (server.stage.agent.next().await, format!("/goals/{id}"));
    server.stage.clock.skip(Duration::from_secs(5 * 60));
    for path in ["/", own_page.as_str()] {
        shows_in_order(&page(&server, path, 200).await, &["<dt>Time</dt>", "<b>5m</b>"]);
    }

    thinking.say("I have thought.");
    server.stage.judge.next().await.verdict(false, "Think on.");
    changes.skip_to("Think on.").await;
    shows_in_order(&page(&server, "/", 200).await, &["<dt>Time</dt>", "<b>5m</b>"]);
}
