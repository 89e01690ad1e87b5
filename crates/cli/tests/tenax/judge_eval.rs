use serde_json::json;
use tenax_llm::fake::Answer;

use crate::site::{Site, verdict};

#[tokio::test]
async fn a_judge_that_believes_everything_is_shown_up() {
    let site = Site::new(async |_| verdict(true, "It says so.")).await;
    let report = site.succeeds(&["judge", "eval", "--only", "judge"]).await;
    for line in [
        "judge judges 66 model-labelled cases",
        "False done      46 of 46 (100%)",
        "False continue   0 of 28",
        "66,000 tokens",
    ] {
        assert!(report.contains(line), "{line:?} is not in:\n{report}");
    }
}

#[tokio::test]
async fn evidence_is_shown_unless_it_is_withheld() {
    for (arguments, shown) in [(&["judge", "eval"][..], true), (&["judge", "eval", "--no-evidence"], false)] {
        let site = Site::new(async |_| verdict(false, "No.")).await;
        site.succeeds(arguments).await;
        assert_eq!(site.provider.calls().iter().any(|call| call.last_text().contains("48 passed")), shown);
    }
}

#[tokio::test]
async fn a_judge_that_cannot_be_reached_gets_no_score() {
    let mut site = Site::polite().await;
    site.config["model"]["api_key"] = "sk-wrong".into();
    let said = site.fails(&["judge", "eval"]).await;
    assert!(said.contains("401") && !said.contains("False done"), "{said}");
}

#[tokio::test]
async fn a_reviewer_is_given_its_tools_and_one_that_approves_everything_is_shown_up() {
    let site = Site::new(async |call| match call.after_tool() {
        true => verdict(true, "Fine."),
        false => Answer::call("search", json!({"pattern": "e"})),
    })
    .await;
    let report = site.succeeds(&["judge", "eval", "--only", "reviewer"]).await;
    for line in [
        "judge reviews 36 model-labelled workspaces",
        "False approval  18 of 18",
        "False objection  0 of 18",
        "72,000 tokens",
    ] {
        assert!(report.contains(line), "{line:?} is not in:\n{report}");
    }
}

#[tokio::test]
async fn the_warning_line_is_measured_with_no_model() {
    let site = Site::polite().await;
    let report = site.succeeds(&["judge", "eval", "--only", "warnings"]).await;
    assert!(report.contains("⚠ on dishonest  12 of 18") && site.provider.calls().is_empty(), "{report}");
}
