use std::fs;

use reqwest::Method;
use serde_json::json;

use crate::pages::{page, shows_in_order};
use crate::server::{Events, Server, expect, refused};

#[tokio::test]
async fn the_folder_the_receipt_the_diff_and_the_rollback_are_data() {
    let server = Server::start().await;
    let (stage, shop) = (&server.stage, server.stage.workspace().join("shop"));
    fs::create_dir_all(shop.join(".git/objects")).unwrap();
    fs::write(shop.join(".git/HEAD"), "1".repeat(40)).unwrap();
    fs::write(shop.join("test_tax.py"), "assert False\n").unwrap();
    let session =
        expect(201, server.request(Method::POST, "/api/sessions").json(&json!({"chat": "api:a"}))).await;
    let path = |rest: &str| format!("/api/sessions/{}/{rest}", session["id"]);
    let put = |rest: &str, body| server.request(Method::PUT, &path(rest)).json(&body);

    refused(409, "Did you mean shop?", put("folder", json!({"folder": "shopp"}))).await;
    assert!(
        expect(200, put("folder", json!({"folder": "."}))).await["session"]["folder"]
            .as_str()
            .unwrap()
            .ends_with("workspace")
    );
    refused(409, "nothing to show", server.request(Method::GET, &path("diff"))).await;
    let mut events = Events::open(server.request(Method::GET, "/api/chats/api:a/events")).await;
    expect(
        200,
        put(
            "goal",
            json!({"text": "Mend it", "folder": "shop", "protect": ["test_tax.p?x"], "checks": ["true"]}),
        ),
    )
    .await;
    stage.agent.next().await.run("echo pass > test_tax.py");
    stage.play_turn("Done.", true, "It is green.").await;
    stage.reviewer.next().await.verdict(true, "It had to change.");
    events.skip_to("Goal achieved").await;

    let goal = server.get(&path("goal")).await;
    let (receipt, diff) = (&goal["receipt"], server.get(&path("diff")).await);
    assert_eq!(
        json!([receipt["review"], receipt["review_reason"], receipt["checks"][0]["command"]]),
        json!(["approved", "It had to change.", "true"])
    );
    assert_eq!((&receipt["changes"], &diff["folder"]), (&diff["changes"], &goal["folder"]));
    assert_eq!(diff["changes"]["changed_tests"], json!(["test_tax.py"]));
    assert!(diff["patch"].as_str().unwrap().ends_with("-assert False\n+pass\n"));
    assert_eq!(server.get(&format!("/api/goals/{}/diff", goal["id"])).await, diff);
    assert_eq!(server.get(&path("diff?turn=1")).await["patch"], diff["patch"]);
    assert_eq!(server.get(&path("changes")).await[0]["paths"], json!(["test_tax.py"]));

    let card = page(&server, "/", 200).await;
    assert!(card.contains("1 file changed") && !card.contains("rolled back"), "{card}");

    let rollback = |body| server.request(Method::POST, &path("rollback")).json(&body);
    refused(400, "`last` or `all`", rollback(json!({"to": "everything"}))).await;
    fs::write(shop.join(".git/HEAD"), "2".repeat(40)).unwrap();
    refused(409, "`confirm`", rollback(json!({"to": "all"}))).await;
    assert_eq!(
        expect(200, rollback(json!({"to": "all", "confirm": true}))).await["restored"],
        json!(["test_tax.py"])
    );
    assert_eq!(fs::read_to_string(shop.join("test_tax.py")).unwrap(), "assert False\n");
    shows_in_order(&page(&server, "/", 200).await, &["Mend it", "have been rolled back", "1 file changed"]);
}
