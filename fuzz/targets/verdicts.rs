//! A judge's answer. A false done is the fault that hurts.

#![no_main]

use libfuzzer_sys::fuzz_target;
use serde_json::json;
use tenax_core::goal::Finding;
use tenax_core::text::headline;
use tenax_fuzz::judge::judgement;

fuzz_target!(|text: &str| {
    let judged = judgement(text);
    let reason = &judged.verdict.reason;
    assert!(!reason.is_empty() && !reason.contains('\n') && reason.chars().count() <= 500);
    assert!(!judged.failed || judged.verdict.finding == Finding::Continue);

    // A verdict is found after any reasoning, and whatever its reason says.
    let answer =
        format!("<think>{}</think>{}", text.replace('{', "("), json!({"done": true, "reason": text}));
    let verdict = judgement(&answer).verdict;
    assert_eq!(verdict.finding, Finding::Done);
    assert!(text.trim().is_empty() || verdict.reason == headline(text, 500));

    // A judge may quote the agent's reply, and forget to escape it.
    let careless = format!(r#"{{"done": false, "reason": "It only says {text}"}}"#);
    assert_ne!(judgement(&careless).verdict.finding, Finding::Done);
});
