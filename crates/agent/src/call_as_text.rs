//! Noticing a tool call that the model wrote into its text, where nothing runs it.

use serde_json::Value;

/// The marks with which models' templates open a call. They reach the text when a server fails to parse it.
const OPENINGS: [&str; 9] = [
    "<tool_call",
    "<function=",
    "<function_calls",
    "<invoke ",
    "[TOOL_CALLS]",
    "<|tool_call",
    "<|python_tag|>",
    "<｜tool▁call",
    "<｜DSML｜",
];
/// The distance after its opening within which a call names its tool.
const NAME_WITHIN_BYTES: usize = 200;

/// Returns whether `text` tries to call one of `tools`. A call that is only shown, in a code block
/// beside other words or within a sentence, does not count.
pub(crate) fn is_in(text: &str, tools: &[&str]) -> bool {
    is_bare_json_call(text, tools) || has_marked_call(text, tools)
}

fn is_bare_json_call(text: &str, tools: &[&str]) -> bool {
    let json = text.trim().trim_matches('`').trim_start_matches("json");
    let Ok(value) = serde_json::from_str::<Value>(json) else { return false };
    let call = value.get(0).unwrap_or(&value);
    let call = call.get("function").unwrap_or(call);
    call["name"].as_str().is_some_and(|name| tools.contains(&name))
        && (call.get("arguments").is_some()
            || call.get("parameters").is_some_and(|it| it["type"] != "object"))
}

fn has_marked_call(text: &str, tools: &[&str]) -> bool {
    let (mut rest, mut is_in_code) = (text, false);
    text.split_inclusive('\n').any(|line| {
        let from_here = rest.trim_start_matches([' ', '\t']);
        rest = &rest[line.len()..];
        is_in_code ^= from_here.starts_with("```");
        let beginning = &from_here[..from_here.floor_char_boundary(NAME_WITHIN_BYTES)];
        !is_in_code
            && OPENINGS.iter().any(|opening| beginning.starts_with(opening))
            && tools.iter().any(|tool| beginning.contains(tool))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const CALL: &str = r#"{"name": "shell", "arguments": {"command": "ls"}}"#;

    #[test]
    fn a_call_is_found_in_the_forms_that_models_leak() {
        for text in [
            CALL.to_owned(),
            format!("```json\n[{CALL}]\n```"),
            format!("I will look.\n\n<tool_call>\n{CALL}\n</tool_call>"),
            format!("[TOOL_CALLS][{CALL}]"),
            "<function=shell>\n<parameter=command>ls</parameter>".to_owned(),
            r#"{"type": "function", "name": "shell", "parameters": {"command": "ls"}}"#.to_owned(),
        ] {
            assert!(is_in(&text, &["shell"]), "{text}");
        }
    }

    #[test]
    fn talk_about_a_call_is_a_reply() {
        for text in [
            format!("A call looks like this:\n```\n<tool_call>\n{CALL}\n</tool_call>\n```"),
            format!("The server logged <tool_call> and {CALL}."),
            CALL.replace("shell", "get_weather"),
            r#"{"name": "shell", "parameters": {"type": "object"}}"#.to_owned(),
            r#"{"name": "shell", "price": 3}"#.to_owned(),
        ] {
            assert!(!is_in(&text, &["shell"]), "{text}");
        }
    }
}
