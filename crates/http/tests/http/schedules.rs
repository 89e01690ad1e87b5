use reqwest::Method;
use serde_json::json;

use crate::pages::{page, shows_in_order};
use crate::server::{Server, refused};

#[tokio::test]
async fn jobs_are_listed_newest_first_by_the_page_and_removed_once() {
    let server = Server::start().await;
    server.say("api:a", "plan my day").await;
    for (when, kind, text) in [("in 1h", "reminder", "<b>Tea</b>"), ("every 2h", "goal", "Mend the build")] {
        let job = json!({"action": "add", "when": when, "kind": kind, "text": text});
        server.stage.agent.next().await.call("schedule", job);
    }
    let _call = server.stage.agent.next().await;

    let first = server.get("/api/schedules?limit=1").await;
    let goal = &first["items"][0];
    assert_eq!(
        [&goal["kind"], &goal["chat"], &goal["repeats"]],
        [&json!("goal"), &json!("api:a"), &json!(true)]
    );
    let second = server.get(&format!("/api/schedules?limit=1&before={}", first["next"])).await;
    assert_eq!((&second["items"][0]["text"], &second["next"]), (&json!("<b>Tea</b>"), &json!(null)));
    let html = page(&server, "/schedules", 200).await;
    shows_in_order(&html, &["Tea", "set by", "Mend the build", "then every 2h"]);
    assert!(!html.contains("<b>Tea"), "{html}");

    let remove = || server.request(Method::DELETE, &format!("/api/schedules/{}", goal["id"]));
    assert_eq!(remove().send().await.unwrap().status(), 204);
    refused(404, "no such job", remove()).await;
    assert_eq!(server.get("/api/schedules").await, second);
}
