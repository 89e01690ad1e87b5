//! Commands, with a goal's brief and a wait.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tenax_core::command::{Brief, Command, GoalCommand};
use tenax_core::wait::{Awaited, WaitRequest};

fuzz_target!(|text: &str| {
    let command = Command::parse(text);
    if !text.contains(['\r', '\u{feff}']) {
        let saved = format!("\u{feff} {}\r\n", text.replace('\n', "\r\n"));
        assert_eq!(Command::parse(&saved), command, "a BOM and CRLF make no difference");
    }
    match command {
        Some(Command::Goal(GoalCommand::Set(brief))) => check_brief(text, &brief),
        Some(Command::Wait(request)) => {
            let now = jiff::Timestamp::default();
            assert!(request.beginning(now).until > now);
        }
        Some(Command::Unreadable(answer)) => assert!(answer.len() < 600 + 5 * text.len(), "{answer}"),
        _ => {}
    }
    check_quoted_field(text);
});

fn check_brief(typed: &str, brief: &Brief) {
    assert!(!brief.text.is_empty() && brief.checks.len() <= 50);
    assert!(brief.checks.iter().all(|check| !check.trim().is_empty()));
    // One more label gives one more check, or a refusal.
    if let Some(Command::Goal(GoalCommand::Set(longer))) = Command::parse(&format!("{typed}\ncheck: true")) {
        assert_eq!(longer.checks.last().map(String::as_str), Some("true"));
    }
}

/// Whatever stands between quotes is the value.
fn check_quoted_field(value: &str) {
    if !value.contains(['"', '“', '”', '\\', '\0']) {
        let fields = [("title".to_owned(), value.to_owned())].into();
        let expected =
            WaitRequest { awaited: Awaited::Webhook { route: "ci".into(), fields }, longest: None };
        assert_eq!(format!("webhook ci title=\"{value}\"").parse(), Ok(expected));
    }
}
