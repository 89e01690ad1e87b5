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
        Some(Command::Unreadable(answer)) => assert!(answer.chars().count() < 300, "{answer}"),
        _ => {}
    }
    check_quoted_field(text);
});

fn check_brief(typed: &str, brief: &Brief) {
    let closing_lines = typed.to_lowercase().matches("check").count();
    assert!(!brief.text.is_empty() && brief.checks.len() <= closing_lines.min(50));
    for check in &brief.checks {
        assert!(typed.contains(check) && !check.trim().is_empty() && !check.contains('\n'), "{check:?}");
    }
    let longer = Command::parse(&format!("{typed}\ncheck: true"));
    let expected = Brief { checks: [&brief.checks[..], &["true".into()]].concat(), ..brief.clone() };
    assert!(brief.checks.len() == 50 || longer == Some(Command::Goal(GoalCommand::Set(expected))));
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
