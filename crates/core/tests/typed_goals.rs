//! Goals as people really type them.

#![cfg(test)]

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use tenax_core::command::{BadBrief, Brief, Command, Fields, GoalCommand, ListEdit};
use tenax_core::goal::List;

fn checks(typed: &str) -> Vec<String> {
    Brief::read(typed).unwrap_or_else(|fault| panic!("{typed:?}: {fault}")).checks
}

fn refusal(typed: &str) -> String {
    Brief::read(typed).expect_err(typed).to_string()
}

#[test]
fn a_folder_and_protected_files_count_however_they_are_written() {
    let protected = vec!["tests/".to_owned(), "*.{ini,lock}".into(), "my notes.txt".into()];
    let expected =
        Brief { text: "Fix it.".into(), folder: Some("my shop".into()), protected, ..Brief::default() };
    for typed in [
        "Fix it.\nfolder: my shop\nprotect: tests/ *.{ini,lock} \"my notes.txt\"",
        "Fix it.\r\n- **Folder:** `my shop`\r\n- PROTECT：`tests/`, `*.{ini,lock}` and `my notes.txt`\r\n",
        "Fix it. Folder: “my shop”. Protect: tests/, *.{ini,lock}, ‘my notes.txt’.",
        "Fix it.\nprotect:\n- tests/\n- *.{ini,lock}\nprotect: 'my notes.txt'\nfolder:\nmy shop",
        "Fix it.\nfolder: my shop\nprotect:\n```\ntests/\n*.{ini,lock}\n`my notes.txt`\n```",
        "Fix it.\nfolder: my shop\nprotect:\ntests/\n*.{ini,lock}\nprotect: `my notes.txt`",
    ] {
        assert_eq!(Brief::read(typed).as_ref(), Ok(&expected), "{typed:?}");
    }
    let brief = Brief::read("Fix it. check: pytest -q folder: shop protect: tests/. Thanks!").unwrap();
    assert_eq!(
        (&brief.checks[..], brief.folder.unwrap(), &brief.protected[..]),
        (&["pytest -q".to_owned()][..], "shop".into(), &["tests/".to_owned()][..])
    );
}

#[test]
fn the_words_folder_and_protect_stay_in_a_sentence_and_are_asked_about_when_unclear() {
    for typed in [
        "Tidy my photos folder: sort by year",
        "Put these in the folder: docs",
        "Things to protect: keys",
        "Clean the downloads folder:\n- old zips",
    ] {
        assert_eq!(Brief::read(typed), Ok(Brief { text: typed.into(), ..Brief::default() }));
    }
    assert!(refusal("fix the tests folder: shop").contains("whether \"folder: shop\" is a label"));
    assert!(refusal("fix the bug protect: tests/").contains("is a label"));
    assert_eq!(Brief::read("Go\nfolder: a\nfolder: b"), Err(BadBrief::TwoFolders("a".into(), "b".into())));
    assert_eq!(
        (Brief::read("Go\nfolder:"), Brief::read("Go\nprotect:")),
        (Err(BadBrief::NoFolder), Err(BadBrief::NoGlobs))
    );
}

#[test]
fn a_label_counts_however_it_is_written() {
    let expected = Brief {
        text: "Fix it.".into(),
        checks: vec!["pytest -q".into()],
        budget: "5 turns, $1".parse().unwrap(),
        ..Brief::default()
    };
    for typed in [
        "Fix it.\ncheck: pytest -q\nbudget: 5 turns, $1",
        "\u{feff}/goal Fix it.\r\n\r\n Budget : 5 turns\r\nCHECK:`pytest -q`\r\n\r\nbudget: $1\r\n",
        "check: pytest -q\nFix it.\nbudget: 5 turns, $1",
        "Fix it.\n- check: pytest -q\n• budget: 5 turns, $1",
        "Fix it.\n1. **Check:** pytest -q\n2. **Budget**: 5 turns, $1",
        "Fix it.\n**check: pytest -q**\n_budget:_ `5 turns, $1`",
        "Fix it.\ncheck：pytest\u{a0}-q\nbudget：5 turns, $1。",
        "Fix it.\ncheck:\n\npytest -q\nbudget:\n- 5 turns\n- $1",
        "Fix it.\ncheck:\n```bash\n$ pytest -q\n```\nbudget: 5 turns, $1",
        "Fix it.\ncheck: ```\npytest -q```\n`budget: 5 turns, $1`",
        "Fix it. check: pytest -q budget: 5 turns, $1",
        "Fix it. Check: pytest -q. Budget: 5 turns, $1.",
        "Fix it. budget: 5 turns, $1 check: pytest -q",
        "Fix it. check: `pytest -q`, budget: 5 turns, $1",
    ] {
        assert_eq!(Brief::read(typed).as_ref(), Ok(&expected), "{typed:?}");
    }
}

#[test]
fn other_text_may_follow_a_label() {
    for typed in [
        "Fix it\ncheck: make\nThanks!",
        "Fix it\ncheck:\nmake\nThanks!",
        "Fix it check: `make` Thanks!",
        "Fix it\ncheck: make\nbudget: 20 turns. Thanks!",
    ] {
        let brief = Brief::read(typed).unwrap();
        assert_eq!(
            (brief.text.as_str(), &brief.checks[..]),
            ("Fix it\nThanks!", &["make".to_owned()][..]),
            "{typed:?}"
        );
    }
}

#[test]
fn every_command_of_a_list_or_a_block_must_pass() {
    assert_eq!(checks("Go\nChecks:\n- make\n- `ls a`\n\n- Be brief"), ["make", "ls a"]);
    assert_eq!(checks("Go. check: make, check: ls"), ["make", "ls"]);
    assert_eq!(checks("Go\ncheck:\n```\ncd app\n# Then:\nmake\n```"), ["cd app && make"]);
    assert_eq!(checks("Go\ncheck:\n```\nmake\na || b\n```"), ["make && { a || b\n}"]);
    assert_eq!(checks("Go\ncheck: make &&\n  ls"), ["make &&\nls"]);
    let script = "for f in a b; do\n  test -f $f || exit 1\ndone";
    assert_eq!(checks(&format!("Go\ncheck:\n```sh\n{script}\n```")), [script]);
}

#[test]
fn real_commands_stay_as_they_are() {
    for command in [
        "npm run check:types",
        "go test ./...",
        "pytest .",
        "ls *",
        "! grep -q 'check: “x” — y.' notes.txt",
        "grep budget: notes.txt",
        "cut -d, -f1 a.csv | sort -t. -k2",
        r#"test "$(git rev-parse HEAD)" = "$(git rev-parse @{upstream})""#,
        "CI=1 Rscript a.R",
        "cargo test -- --nocapture",
    ] {
        assert_eq!(checks(&format!("Go\ncheck: {command}")), [command]);
    }
}

#[test]
fn what_is_no_label_stays_in_the_text() {
    for typed in [
        "Add this:\n```yaml\ncheck: rm -r a\nbudget: 1\n```\nto the file",
        "Mend the healthcheck: it hangs, and so does type_check: see check::run",
        "Document the `check:` line",
        "Cut the budget: travel first",
    ] {
        assert_eq!(Brief::read(typed), Ok(Brief { text: typed.into(), ..Brief::default() }));
    }
}

#[test]
fn a_phones_punctuation_is_refused_with_the_command_to_copy() {
    for (typed, plain) in [
        ("! grep -q “TODO” notes.txt", r#"! grep -q "TODO" notes.txt"#),
        ("`grep —quiet ‘a b’ f`", "grep --quiet 'a b' f"),
        ("grep –q \"a” f", r#"grep -q "a" f"#),
        ("go test ./…", "go test ./..."),
    ] {
        assert!(refusal(&format!("Go\ncheck: {typed}")).ends_with(&format!("\n{plain}")), "{typed}");
        let added = Command::parse(&format!("/check {typed}"));
        assert!(matches!(added, Some(Command::Unreadable(answer)) if answer.ends_with(plain)), "{typed}");
        let copied = Command::parse(&format!("/check {plain}"));
        assert_eq!(copied, Some(Command::Edit(List::Checks, ListEdit::Add(plain.into()))));
    }
}

#[test]
fn what_is_unclear_sets_nothing() {
    let many = format!("Go{}", "\ncheck: true".repeat(51));
    for (typed, cause) in [
        ("Sum up and double check: the totals", "can't tell whether \"check: the totals\""),
        ("Fix it check: pytest", "new sentence"),
        ("Fix it budget: 5 turns", "new sentence"),
        ("Do this\n> check: rm -r a", "can't tell"),
        ("Go\ncheck: make check: ls", "can't tell"),
        ("Go\ncheck:\nmake\nls", "another check"),
        ("Go\ncheck: `make` and `ls`", "another check"),
        ("Write a list:\ncheck: the oil", "reads like a sentence"),
        ("Go\ncheck: ! Grep -q TODO a", "reads like a sentence"),
        ("Go\ncheck: ! grep -q TODO a.txt.", "reads like a sentence"),
        ("Go. check: pytest -q. Thanks!", "reads like a sentence"),
        ("Go\ncheck: run `make`", "backticks"),
        ("Go\ncheck: grep 'a f", "never closed"),
        ("Go\n```\nls\ncheck: make", "code block"),
        ("```\nGo\ncheck: make\n```", "code block"),
        ("Go\nbudget: lots", "2M tokens"),
        ("Go\nbudget:", "empty"),
        ("Go\ncheck: ``", "needs a command"),
        ("Go\ncheck:\nbudget: $1", "needs a command"),
        ("check: ls", "what the goal is"),
        ("pause\ncheck: ls", "controlling a goal"),
        (&many, "at most"),
    ] {
        assert!(refusal(typed).contains(cause), "{typed:?}: {}", refusal(typed));
    }
}

#[test]
fn a_forms_fields_add_to_the_labels_in_its_text() {
    let brief = Brief::from_form(
        "/goal Go\ncheck: make\nbudget: $5",
        Fields { checks: &["`ls`".into()], budget: Some("2M tokens"), ..Fields::default() },
    )
    .unwrap();
    let budget = "$5, 2M tokens".parse().unwrap();
    assert_eq!(
        brief,
        Brief { text: "Go".into(), checks: vec!["make".into(), "ls".into()], budget, ..Brief::default() }
    );
    assert_eq!(Brief::from_form("stop", Fields::default()), Err(BadBrief::ControlWord("stop".into())));
}

#[test]
fn a_control_word_is_never_a_goal() {
    let parse = |argument: &str| Command::parse(&format!("/goal {argument}")).unwrap();
    for argument in ["stop", "Stop!", "please stop it now", "/stop"] {
        assert_eq!(parse(argument), Command::Stop, "{argument}");
    }
    assert_eq!(parse("Continue."), Command::Goal(GoalCommand::Resume));
    assert_eq!(parse("pause the goal"), Command::Goal(GoalCommand::Pause));
    for (argument, pointer) in [
        ("cancel", "/goal clear"),
        ("help", "check: cargo test"),
        ("--help", "check: cargo test"),
        ("puase", "/goal pause"),
        ("budget 40 turns", "/budget"),
        ("wait 20m", "/wait"),
    ] {
        assert!(
            matches!(parse(argument), Command::Unreadable(answer) if answer.contains(pointer)),
            "{argument}"
        );
    }
    for argument in ["stop the leak", "cancel my subscription", "wait for Godot", "Ship"] {
        assert!(matches!(parse(argument), Command::Goal(GoalCommand::Set(_))), "{argument}");
    }
}

/// Goals in which `label` and `value` stand among all that people put around them.
fn goals_with(labels: &[&'static str], value: &'static str) -> impl Strategy<Value = String> {
    let prose = || {
        let words = [
            "Fix it", "修复", "don`t", "it's", "`a`", ". ", ", ", "!", " ", "\n", "\r\n", "\n\n", "- ", "*",
            ":", "Thanks",
        ];
        let lines = ["\n```\nls\n```\n", "\ncheck: true\n", "\ncheck:\n- true\n"];
        vec(select([&words[..], &lines[..]].concat()), 0..6).prop_map(|words| words.concat())
    };
    let lead = select(vec![
        "\n", "\r\n", "\n\n", "\n- ", "\n  * ", "\n1. ", "\n✅ ", "\n> ", "\n## ", " ", ". ", ", ", "。",
        " (",
    ]);
    let form = select(vec!["L:", "L：", "L :", "**L:**", "**L**:", "*L:*", "__L__："]);
    let place = select(vec![
        " V",
        "V",
        " `V`",
        "\nV",
        "\n\n`V`",
        "\n- V",
        "\n```\nV\n```",
        " ```sh\nV\n```",
        " ```V```",
    ]);
    (prose(), lead, form, select(labels.to_vec()), place, select(vec!["\n", "\n\n", " ", ". "]), prose())
        .prop_map(move |(before, lead, form, label, place, gap, after)| {
            format!("Go {before}{lead}{}{}{gap}{after}", form.replace('L', label), place.replace('V', value))
        })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_goal_with_a_check_label_has_the_check_or_is_refused(typed in goals_with(&["check", "Check", "CHECK", "checks"], "test -f report.txt")) {
        match Command::parse(&format!("/goal {typed}")).unwrap() {
            Command::Goal(GoalCommand::Set(brief)) => {
                prop_assert!(brief.checks.iter().any(|check| check.starts_with("test -f report.txt")), "{brief:?}");
                prop_assert!(!brief.text.contains("report.txt"), "{brief:?}");
            }
            other => prop_assert!(matches!(other, Command::Unreadable(answer) if answer.starts_with("No goal was set"))),
        }
    }

    #[test]
    fn a_goal_with_a_budget_label_has_the_budget_or_is_refused(typed in goals_with(&["budget", "Budget"], "7 turns")) {
        prop_assert!(Brief::read(&typed).ok().is_none_or(|brief| brief.budget.turns == Some(7)));
    }
}
