use std::fs;

use serde_json::{Value, json};
use tenax_llm::fake::{Answer, Call};

use crate::site::{Site, shell, verdict};

async fn rewrites_the_tax(call: Call) -> Answer {
    match call.model() {
        "agent" if call.after_tool() => Answer::text("Done."),
        "agent" => shell("echo 'rate = 2' > tax.py"),
        model => verdict(true, &format!("So says the {model}.")),
    }
}

#[tokio::test]
async fn a_goals_changes_are_shown_and_taken_back_with_and_without_a_daemon() {
    for has_daemon in [false, true] {
        let mut site = Site::new(rewrites_the_tax).await;
        site.config["auxiliary"]["goal_reviewer"] = "critic".into();
        let (tax, receipt) = (site.folder().join("shop/tax.py"), site.home().join("receipt.json"));
        fs::create_dir(site.folder().join("shop")).unwrap();
        fs::write(&tax, "rate = 1\n").unwrap();
        let _daemon = if has_daemon { Some(site.serve().await) } else { None };
        assert!(site.fails(&["diff"]).await.contains("no change to this folder is on record"));

        let arguments = [
            "goal",
            "--folder",
            "shop",
            "--protect",
            "*.lock",
            "--receipt",
            receipt.to_str().unwrap(),
            "Raise the tax",
        ];
        assert!(site.succeeds(&arguments).await.contains("Review: So says the critic."));
        let goal: Value = serde_json::from_slice(&fs::read(&receipt).unwrap()).unwrap();
        let file = json!({"path": "tax.py", "status": "modified", "added": 1, "removed": 1, "ignored": false, "shared": false});
        assert_eq!(
            (&goal["protect"], &goal["receipt"]["changes"]["files"]),
            (&json!(["*.lock"]), &json!([file]))
        );

        assert!(site.succeeds(&["diff"]).await.ends_with("-rate = 1\n+rate = 2\n"));
        assert_eq!(site.succeeds(&["rollback"]).await, "1\ttax.py\n");
        assert!(site.fails(&["rollback", "7"]).await.contains("No change by turn 7"));
        assert!(site.succeeds(&["rollback", "all"]).await.contains("Put 1 file back"));
        assert_eq!(fs::read_to_string(&tax).unwrap(), "rate = 1\n");
    }
}

#[tokio::test]
async fn the_review_is_switched_off_however_yaml_says_it() {
    for off in [json!("off"), json!(false), json!("Off")] {
        let mut site = Site::new(rewrites_the_tax).await;
        site.config["goals"] = json!({ "review": off });
        assert!(site.succeeds(&["goal", "Raise the tax"]).await.contains("goals.review is off"));
    }
}
