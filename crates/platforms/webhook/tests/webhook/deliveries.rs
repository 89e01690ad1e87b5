use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tenax_testkit::{Setup, Stage};

use crate::{SECRET, answer, assert_refused, deliver, load, request, route, setup, start};

#[tokio::test]
async fn each_delivery_has_a_session_of_its_own_without_tools_and_its_reply_is_relayed() {
    let stage = start(json!({ "prompt": "Triage: {{ issue.title }}", "deliver": "terminal:owner" })).await;
    let mut owner = stage.chat("owner").await;
    for title in ["one", "two"] {
        assert_eq!(deliver(&stage, json!({ "issue": { "title": title } })).await.0, 202);
        let call = stage.agent.next().await.about(&format!("Triage: {title}"));
        assert_eq!((call.messages.len(), call.tools.len()), (2, 0));
        call.say("Labelled.");
        owner.sees("Labelled.").await;
    }
    assert!(stage.gateway.session(&owner.key).await.unwrap().is_none());
}

#[tokio::test]
async fn deliveries_with_one_session_key_share_a_history() {
    let stage = start(json!({ "prompt": "{{ say }}", "session": "{{ repo }}#{{ n }}" })).await;
    for (n, messages) in [(1, 2), (2, 2), (1, 4)] {
        let (_, receipt) = deliver(&stage, json!({ "say": "hi", "repo": "a/b", "n": n })).await;
        assert_eq!(receipt["chat"], format!("webhook:hook/a/b#{n}"));
        let call = stage.agent.next().await;
        assert_eq!(call.messages.len(), messages);
        call.say("Noted.");
    }
    for lacking in [json!({ "say": "hi", "repo": "a/b" }), json!({ "say": "hi", "repo": "a/b", "n": null })] {
        assert_refused(deliver(&stage, lacking).await, 400, "`session`");
    }
    let (_, odd) = deliver(&stage, json!({ "say": "hi", "repo": "a\0\nb", "n": 1 })).await;
    assert!(odd["chat"].as_str().unwrap().starts_with("webhook:hook/~"), "{odd}");
}

#[tokio::test]
async fn filters_keep_out_other_events_and_fields() {
    let when = json!({ "action": ["opened", "reopened"], "issue.draft": false, "issue.labels.*.id": 7 });
    let stage = start(json!({ "prompt": "Go", "events": "issues", "when": when })).await;
    let issue = json!({ "draft": false, "labels": [{ "id": 1 }, { "id": 7 }] });
    for (payload, reason) in [
        (json!({ "action": "opened", "issue": issue }), "event type is not issues"),
        (json!({ "type": "push", "action": "opened", "issue": issue }), "event type"),
        (json!({ "type": "issues", "action": "closed", "issue": issue }), "action is not opened or reopened"),
        (json!({ "type": "issues", "action": "opened" }), "issue.draft"),
        (
            json!({ "type": "issues", "action": "opened", "issue": { "draft": false, "labels": [] } }),
            "labels",
        ),
    ] {
        let (status, receipt) = deliver(&stage, payload).await;
        assert!(status == 200 && receipt["reason"].as_str().unwrap().contains(reason), "{receipt}");
    }
    assert_eq!(
        deliver(&stage, json!({ "type": "issues", "action": "reopened", "issue": issue })).await.0,
        202
    );
}

#[tokio::test]
async fn what_was_accepted_outlives_a_restart_and_is_still_known() {
    let keys = json!({ "prompt": "Go", "deliver": "terminal:owner" });
    let send = async |stage: &Stage| {
        answer(request(stage, "hook", &[("Idempotency-Key", "k")]).await.bearer_auth(SECRET).body("{}")).await
    };
    let stage = start(keys.clone()).await;
    assert_eq!(send(&stage).await.0, 202);

    let stage = stage.restart(setup(keys)).await;
    let mut owner = stage.chat("owner").await;
    assert_eq!(send(&stage).await.1["status"], "duplicate");
    stage.agent.next().await.about("Go").say("Gone.");
    owner.sees("Gone.").await;
}

#[tokio::test]
async fn what_can_not_be_stored_is_not_acknowledged() {
    let stage = start(json!({ "prompt": "Go" })).await;
    stage.gateway.stop(Duration::ZERO).await;
    assert_refused(deliver(&stage, json!({})).await, 503, "send it again");
}

#[tokio::test]
async fn routes_share_neither_secrets_nor_ids() {
    let routes =
        json!({ "a": route(json!({ "prompt": "A" })), "b": route(json!({ "prompt": "B", "secret": "b" })) });
    let stage = Stage::start(Setup::with(Arc::new(load(routes).unwrap().unwrap()))).await;
    for (route, token, status) in [("a", SECRET, 202), ("b", SECRET, 401), ("b", "b", 202), ("c", "b", 404)] {
        let request = request(&stage, route, &[("Idempotency-Key", "k")]).await;
        assert_eq!(answer(request.bearer_auth(token).body("{}")).await.0, status, "{route}");
    }
}
