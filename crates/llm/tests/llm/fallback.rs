use tenax_llm::with_fallbacks;

use super::*;

fn chain(fakes: [&FakeProvider; 3]) -> Arc<dyn Model> {
    let [first, second, third] =
        [0, 1, 2].map(|position| connect(&fakes[position].config(&format!("m{position}"))));
    with_fallbacks(first, vec![second, third])
}

#[tokio::test]
async fn the_first_that_is_up_answers_and_is_kept_for_a_while() {
    let (broke, down) =
        (always(|| Answer::error(402, "No credit")).await, always(|| Answer::error(503, "Down")).await);
    let up = in_turn([]).await;
    let model = chain([&broke, &down, &up]);
    for is_news in [true, false] {
        let stand_in = watch(&*model, &[user("hi")]).await.0.unwrap().stand_in.unwrap();
        assert_eq!((stand_in.model.as_str(), stand_in.is_news), ("m2", is_news));
        assert!(stand_in.cause.contains("No credit"));
    }
    assert_eq!(broke.calls().len(), 1);
}

#[tokio::test]
async fn a_mistake_of_our_own_is_reported_and_not_passed_on() {
    let (refusing, up) = (always(|| Answer::error(401, "Bad key")).await, in_turn([]).await);
    let error = watch(&*chain([&refusing, &up, &up]), &[user("hi")]).await.0.unwrap_err();
    assert!(error.message.contains("Bad key") && up.calls().is_empty());
}

#[tokio::test]
async fn the_window_is_that_of_the_model_that_is_answering() {
    let (down, up) = (always(|| Answer::error(402, "No credit")).await, in_turn([]).await);
    let sized = |fake: &FakeProvider, tokens| {
        connect(&ModelConfig { context_length: Some(tokens), ..fake.config("m") })
    };
    let model = with_fallbacks(sized(&down, 1_000_000), vec![sized(&up, 32_000)]);
    assert_eq!(model.context_length(), Some(1_000_000));
    ask(&*model, &[user("hi")]).await;
    assert_eq!(model.context_length(), Some(32_000));
}

#[tokio::test]
async fn a_chain_is_down_for_as_long_as_the_model_that_may_be_back_soonest() {
    let limited = |wait| always(move || Answer::error(429, "Quota").header("retry-after", wait));
    let (hour, day) = (limited("3600").await, limited("86400").await);
    let (broke, wrong) =
        (always(|| Answer::error(402, "No credit")).await, always(|| Answer::error(401, "Bad key")).await);
    let down_for = |seconds| Trouble::Down { retry_after: Some(Duration::from_secs(seconds)) };
    for (fakes, trouble) in [
        ([&day, &wrong, &hour], down_for(3600)),
        ([&broke, &day, &wrong], down_for(86_400)),
        ([&broke, &broke, &wrong], Trouble::NoCredit),
    ] {
        assert_eq!(watch(&*chain(fakes), &[user("hi")]).await.0.unwrap_err().trouble, trouble);
    }
}
