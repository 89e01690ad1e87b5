use super::*;

async fn attempts_at(answer: impl Fn() -> Answer + Send + Sync + 'static) -> usize {
    let fake = always(answer).await;
    greet(&fake.config("m")).await.unwrap_err();
    fake.calls().len()
}

#[tokio::test]
async fn a_transient_status_is_outlasted() {
    for status in [408, 409, 429, 500, 502, 503, 529] {
        let fake = in_turn([Answer::error(status, "busy"), Answer::error(status, "busy")]).await;
        assert_eq!(greet(&fake.config("m")).await.unwrap().reply.text, "ok");
        let calls = fake.calls();
        assert_eq!((calls.len(), &calls[2].raw), (3, &calls[0].raw));
    }
}

#[tokio::test]
async fn retries_come_to_an_end() {
    assert_eq!(attempts_at(|| Answer::error(429, "slow down")).await, 8);
    assert_eq!(attempts_at(|| Answer::error(503, "loading")).await, 6);
    assert_eq!(attempts_at(|| Answer::json(200, json!({"error": "overloaded"}))).await, 6);
    assert_eq!(attempts_at(|| raw("")).await, 4);
}

#[tokio::test]
async fn the_provider_may_say_whether_to_retry() {
    assert_eq!(attempts_at(|| Answer::error(500, "no").header("x-should-retry", "false")).await, 1);
    assert_eq!(attempts_at(|| Answer::error(400, "yes").header("x-should-retry", "true")).await, 6);
    assert_eq!(attempts_at(|| Answer::error(402, "in flight").header("retry-after", "0")).await, 8);
}

#[tokio::test]
async fn a_wait_that_is_short_past_or_unreadable_is_retried() {
    for wait in ["0", "0.01", "Sun, 06 Nov 1994 08:49:37 GMT", "-5", "soon", "NaN", ""] {
        let answer = Answer::error(429, "slow down").header("retry-after", wait);
        assert_eq!(outcome_of(answer).await.unwrap().reply.text, "ok", "{wait}");
    }
}

#[tokio::test]
async fn a_long_wait_in_any_form_fails_at_once_and_says_how_long() {
    let limited = |name, wait| Answer::error(429, "slow down").header(name, wait);
    let gemini =
        json!([{"error": {"code": 429, "message": "quota", "details": [{}, {"retryDelay": "3600s"}]}}]);
    for (answer, shown) in [
        (limited("retry-after", "3600"), "1h "),
        (limited("retry-after-ms", "3600000").header("retry-after", "1"), "1h "),
        (Answer::json(429, gemini), "1h "),
        (limited("retry-after", "1e400"), ""),
        (limited("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT"), ""),
        (limited("retry-after", "Fri Jan  1 00:00:00 2100"), ""),
        (limited("retry-after", "Tuesday, 01-Jan-69 00:00:00 GMT"), ""),
    ] {
        let error = outcome_of(answer).await.unwrap_err();
        assert!(error.message.contains(&format!("rate limit and asked for a wait of {shown}")), "{error}");
    }
}

#[tokio::test]
async fn a_refused_call_costs_nothing_and_passes_on_the_providers_wait() {
    let error = outcome_of(Answer::error(429, "slow down").header("retry-after", "600")).await.unwrap_err();
    let retry_after = Some(Duration::from_secs(600));
    assert_eq!((error.trouble, error.usage), (Trouble::Down { retry_after }, None));
}
