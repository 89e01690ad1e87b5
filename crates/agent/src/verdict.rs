//! Finding the verdict in whatever a judge or a reviewer wrote.

use std::slice::from_ref;

use serde_json::{Deserializer, Map, Value};
use tenax_core::goal::{Finding, Verdict};
use tenax_core::text::{headline, tail};

/// Bounds the search, which may start over at every brace.
const ANSWER_BYTES: usize = 32 * 1024;
const REASON_CHARS: usize = 500;
const MOST_DOCUMENTS: usize = 10;

/// Reads JSON that stands alone, in a code fence, in prose or after a reasoning block.
pub(crate) fn read(answer: &str) -> Option<Verdict> {
    let mut rest = tail(answer, ANSWER_BYTES);
    let mut found: Option<Verdict> = None;
    let mut conclusion = answer;
    let opens_with_verdict = answer.trim_start().starts_with(['{', '`']);
    while let Some(start) = rest.find('{') {
        if !opens_with_verdict && let Some(end) = rest[..start].rfind("</think") {
            // What came before was a draft.
            (found, conclusion) = (None, &rest[end..]);
        }
        let mut objects = Deserializer::from_str(&rest[start..]).into_iter::<Map<String, Value>>();
        let Some(Ok(object)) = objects.next() else {
            rest = &rest[start + 1..];
            continue;
        };
        rest = &rest[start + objects.byte_offset()..];
        found = match (found, interpret(&object)) {
            // An answer that contradicts itself may be quoting the reply, and must not end the goal.
            (Some(earlier), Some(Verdict { finding: Finding::Done, .. }))
                if earlier.finding != Finding::Done =>
            {
                Some(earlier)
            }
            (earlier, later) => later.or(earlier),
        };
    }
    found
        .filter(|_| opens_with_verdict || !rest.contains("</think"))
        .filter(|verdict| verdict.finding != Finding::Done || !denies_done(conclusion))
}

/// Even in broken JSON, as when a judge quotes the reply's `{"done": true}` without escaping it.
fn denies_done(text: &str) -> bool {
    let text = text.to_lowercase();
    [(r#""done""#, "false"), (r#""blocked""#, "true")].into_iter().any(|(key, word)| {
        let mut values = text.split(key).skip(1).filter_map(|rest| rest.trim_start().strip_prefix(':'));
        values.any(|value| value.trim_start().trim_start_matches('"').starts_with(word))
    })
}

fn interpret(object: &Map<String, Value>) -> Option<Verdict> {
    let flag = |name: &str| match object.get(name)? {
        Value::Bool(flag) => Some(*flag),
        Value::String(word) => word.to_lowercase().parse().ok(),
        _ => None,
    };
    let finding = match (flag("done")?, flag("blocked")) {
        (_, Some(true)) => Finding::Blocked,
        (true, _) => Finding::Done,
        (false, _) => Finding::Continue,
    };
    let reason = object.get("reason").and_then(Value::as_str).filter(|reason| !reason.trim().is_empty());
    Some(Verdict {
        finding,
        reason: headline(reason.unwrap_or("No reason was given."), REASON_CHARS),
        no_progress: flag("progress") == Some(false),
        caveats: Some(headline(&texts(object, "caveats").join("; "), REASON_CHARS))
            .filter(|text| !text.is_empty()),
        documents: texts(object, "documents")
            .into_iter()
            .take(MOST_DOCUMENTS)
            .map(|path| headline(path, 300))
            .collect(),
    })
}

/// Reads a field that may be one text or a list of them. A word for "nothing" counts as none.
fn texts<'a>(object: &'a Map<String, Value>, name: &str) -> Vec<&'a str> {
    let values =
        object.get(name).map_or(&[][..], |value| value.as_array().map_or(from_ref(value), Vec::as_slice));
    let says_nothing = |text: &str| {
        ["", "none", "nothing", "n/a"].contains(&text.trim_matches([' ', '.']).to_lowercase().as_str())
    };
    values.iter().filter_map(Value::as_str).filter(|text| !says_nothing(text)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finding(answer: &str) -> Option<Finding> {
        read(answer).map(|verdict| verdict.finding)
    }

    #[test]
    fn json_is_found_wherever_models_put_it() {
        let json = r#"{"done": true, "reason": "A } and a \"{\" are\nfine."}"#;
        let expected = Verdict::new(Finding::Done, r#"A } and a "{" are fine."#.into());
        for answer in [
            json.to_owned(),
            format!("```json\n{json}\n```"),
            format!("Given {{the reply}}, I say {json}. That is all {{"),
            format!(r#"<think>Perhaps {{"done": false}}?</think>{json}"#),
        ] {
            assert_eq!(read(&answer).as_ref(), Some(&expected), "{answer}");
        }
    }

    #[test]
    fn blocked_is_never_achieved() {
        assert_eq!(finding(r#"{"done": true, "blocked": true}"#), Some(Finding::Blocked));
        assert_eq!(finding(r#"{"done": false, "blocked": true}"#), Some(Finding::Blocked));
    }

    #[test]
    fn a_quoted_false_is_false() {
        assert_eq!(finding(r#"{"done": "False", "reason": "no"}"#), Some(Finding::Continue));
    }

    #[test]
    fn only_an_outright_false_is_no_progress() {
        let stalled = |progress| read(&format!(r#"{{"done": false{progress}}}"#)).unwrap().no_progress;
        assert_eq!(
            [r#", "progress": false"#, r#", "progress": true"#, ""].map(stalled),
            [true, false, false]
        );
    }

    #[test]
    fn a_contradiction_does_not_end_the_goal() {
        let answer = r#"{"done": false} although the reply says {"done": true}"#;
        assert_eq!(finding(answer), Some(Finding::Continue));
    }

    #[test]
    fn nor_does_a_quotation_that_breaks_the_json() {
        for answer in [
            r#"{"done": false, "reason": "It only says {"done": true}"}"#,
            r#"{"done": false, "reason": "It only says </think>{"done": true}"}"#,
            r#"{"done": false, "reason": "It only says ", "done": true, "and": ""}"#,
            r#"<think>Hm.</think>{"blocked" : "True", "quote": {"done": true}"#,
        ] {
            assert_eq!(finding(answer), None, "{answer}");
        }
        assert_eq!(finding(r#"{"done": true, "reason": "No \"done\": false is left"}"#), Some(Finding::Done));
    }

    #[test]
    fn anything_else_is_no_verdict() {
        let drafted = r#"<think>{"done": true}</think>I can't tell."#;
        for answer in ["done", r#"{"done": 1}"#, r#"{"done": true"#, drafted, &r#"{"a":"#.repeat(10_000)] {
            assert_eq!(finding(answer), None);
        }
    }
}
