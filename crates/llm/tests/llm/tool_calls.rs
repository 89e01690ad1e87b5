use std::collections::HashSet;

use super::*;

fn streaming(pieces: Value) -> Answer {
    // Gemini ends with `stop` even after calls.
    Answer::deltas(pieces.as_array().unwrap().iter().map(|piece| json!({"tool_calls": [piece]})), "stop")
}

fn function(name: Option<&str>, arguments: &str) -> Value {
    json!({"name": name, "arguments": arguments})
}

#[tokio::test]
async fn two_calls_come_out_the_same_however_a_server_streams_them() {
    let (one, two) = (function(Some("f"), r#"{"n":1}"#), function(Some("f"), r#"{"n":2}"#));
    let (start, named_end) = (function(Some("f"), r#"{"n":"#), |end| function(Some("f"), end));
    let (end_one, end_two) = (function(None, "1}"), function(None, "2}"));
    for pieces in [
        json!([
            {"index": 0, "id": "a", "function": start}, {"index": 1, "id": "b", "function": start},
            {"index": 0, "id": "", "function": end_one}, {"index": 1, "function": end_two},
        ]),
        json!([{"id": "a", "function": start}, {"function": end_one}, {"id": "b", "function": start}, {"function": end_two}]),
        json!([
            {"index": 0, "id": "a", "function": start}, {"index": 0, "id": "a", "function": named_end("1}")},
            {"index": 0, "id": "a", "function": named_end("")}, {"index": 1, "id": "b", "function": two},
        ]),
        json!([{"index": 0, "id": "a", "function": one}, {"index": 0, "id": "b", "function": two}]),
        json!([{"index": 0, "id": "a", "function": one}, {"index": 1, "id": "a", "function": two}]),
        json!([{"index": 0, "id": "a", "function": one}, {"index": 0, "id": "a", "function": two}]),
        json!([{"id": "", "function": one}, {"function": two}]),
        json!([{"function": {"name": "f", "arguments": {"n": 1}}}, {"function": {"name": "f", "arguments": {"n": 2}}}]),
    ] {
        let calls = outcome_of(streaming(pieces.clone())).await.unwrap().reply.calls;
        let read: Vec<_> = calls.iter().map(|call| function(Some(&call.name), &call.arguments)).collect();
        assert_eq!(read, [one.clone(), two.clone()], "{pieces}");
        let ids: HashSet<_> = calls.iter().map(|call| &call.id).filter(|id| !id.is_empty()).collect();
        assert_eq!(ids.len(), 2, "{pieces}");
    }
}

#[tokio::test]
async fn braces_in_the_arguments_begin_no_call_although_the_name_is_repeated() {
    let mut pieces = vec![r#"{"a": "\"#, r#""}"#];
    pieces.extend(["{}"; 1000]);
    pieces.push(r#"\\"}"#);
    let answer =
        streaming(pieces.iter().map(|piece| json!({"function": function(Some("f"), piece)})).collect());
    let calls = outcome_of(answer).await.unwrap().reply.calls;
    assert_eq!(Vec::from_iter(calls.into_iter().map(|call| call.arguments)), [pieces.concat()]);
}

#[tokio::test]
async fn a_call_without_arguments_has_an_empty_object() {
    let reply = outcome_of(Answer::deltas([call("a", "")], "tool_calls")).await.unwrap().reply;
    assert_eq!(reply.calls, [ToolCall { id: "a".into(), name: "shell".into(), arguments: "{}".into() }]);
}

#[tokio::test]
async fn an_id_that_the_session_has_used_is_replaced() {
    let fake = in_turn([Answer::deltas([call("call_3_0", "{}")], "tool_calls")]).await;
    let history = [user("hi"), calling("call_3_0"), result("call_3_0")];
    assert_eq!(ask(&*connect(&fake.config("m")), &history).await.calls[0].id, "call_4_0");
}

#[tokio::test]
async fn a_malformed_call_is_kept_for_the_tools_but_does_not_poison_the_session() {
    for arguments in [r#"{"command": "ls"#, "[1]", r#"{"a": "\ud800"}"#] {
        let answer = || streaming(json!([{"id": "a", "function": function(Some("run it!"), arguments)}]));
        assert_eq!(outcome_of(answer()).await.unwrap().reply.calls[0].arguments, arguments);
        let body = follow_up(Provider::Custom, "m", answer()).await;
        assert_eq!(body["messages"][1]["tool_calls"][0]["function"], function(Some("invalid_name"), "{}"));
    }
}

#[tokio::test]
async fn an_odd_id_is_rewritten_only_for_a_model_that_would_refuse_it() {
    let id_sent_to = async |model| {
        let body =
            follow_up(Provider::OpenRouter, model, Answer::deltas([call("functions.shell:0", "{}")], "stop"));
        body.await["messages"][2]["tool_call_id"].as_str().unwrap().to_owned()
    };
    assert_eq!(id_sent_to("moonshotai/kimi").await, "functions.shell:0");
    let rewritten = id_sent_to("anthropic/claude").await;
    assert!(rewritten.len() <= 40 && !rewritten.contains(['.', ':']), "{rewritten}");
    assert_eq!(id_sent_to("openai/gpt-5").await, rewritten);
}
