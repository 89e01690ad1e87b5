//! A press in the dashboard means what was seen, by mouse, touch and keyboard.

use serde_json::{Value, json};
use tenax_llm::fake::Answer;

use crate::dashboard::{signed_in, site};
use crate::dashboard_browser::{Device, ENTER};
use crate::dashboard_scene::Scene;
use crate::site::shell;

const APPROVE: &str = "[id^=approve-]";
const REFUSAL: &str = "so nothing was done";

impl Scene {
    /// Starts on a site where every command needs approval.
    async fn wary() -> Self {
        Self::with(|site| site.config["tools"]["approvals"] = "always".into()).await
    }

    /// Starts a goal in the chat `name`, which asks to run `touch <name>`, and waits for the page to show it.
    async fn request(&self, name: &str) {
        self.send(name, &format!("/goal Make {name}")).await;
        self.calls.answer(shell(&format!("touch {name}"))).await;
        self.browser.sees(&format!("touch {name}")).await;
    }

    async fn is_asking(&self, chat: &str) -> bool {
        !self.session(chat).await["approval"].is_null()
    }

    async fn places_of_cards(&self) -> Value {
        let place = "(it) => [it.id, it.offsetLeft, it.offsetTop, it.offsetWidth]";
        self.browser.evaluate(&format!("[...document.querySelectorAll('.card')].map({place})")).await
    }
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn a_double_press_on_approve_answers_one_request_and_names_it() {
    for device in [Device::Mouse, Device::Finger] {
        let scene = Scene::wary().await;
        let browser = &scene.browser;
        scene.request("older").await;
        scene.request("newer").await;
        let (spot, places) = (browser.aim_at(APPROVE).await, scene.places_of_cards().await);
        browser.tap(device, spot, 1, None).await;
        browser.sees("✓ Approved: touch newer").await;
        browser.has(".card.active").await;
        if matches!(device, Device::Mouse) {
            assert_eq!(scene.places_of_cards().await, places);
        }
        // The same goal's next request comes to the very same spot.
        scene.calls.answer(shell("touch again")).await;
        browser.sees("touch again").await;
        let appeared = browser.appearance_of(APPROVE).await;
        browser.tap(device, spot, 1, Some(appeared + 300.0)).await;
        if matches!(device, Device::Mouse) {
            browser.tap(device, browser.aim_at(APPROVE).await, 2, None).await;
        }
        assert_eq!([browser.was_refused().await, scene.is_asking("older").await], [true, true]);
        assert_eq!(scene.session("newer").await["approval"]["action"], "touch again");
    }
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn a_new_request_waits_behind_the_card_that_is_pointed_at() {
    let scene = Scene::wary().await;
    let browser = &scene.browser;
    scene.request("chosen").await;
    let (spot, places) = (browser.aim_at("[id^=deny-]").await, scene.places_of_cards().await);
    browser.point_at(spot).await;
    scene.request("late").await;
    assert_eq!(scene.places_of_cards().await[0], places[0]);
    browser.has("#held:not([hidden])").await;
    browser.tap(Device::Mouse, spot, 1, None).await;
    browser.sees("✗ Denied: touch chosen").await;
    assert_eq!([scene.is_asking("chosen").await, scene.is_asking("late").await], [false, true]);

    browser.point_at((5.0, 5.0)).await;
    browser.has("#under-way .card.active").await;
    browser.has("#held[hidden]").await;
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn a_request_that_has_just_appeared_takes_no_yes_that_was_typed_before() {
    let scene = Scene::wary().await;
    let browser = &scene.browser;
    browser.press("Chat").await;
    browser.sees("Talk to your agent").await;
    browser.type_into("#text", "yes").await;
    browser.stop_the_clock().await;
    scene.request("dashboard").await;
    browser.type_into("#text", &ENTER.to_string()).await;
    browser.sees("so nothing was sent").await;
    assert!(scene.is_asking("dashboard").await);
    assert_eq!(browser.evaluate("text.value").await, "yes");
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn a_request_that_has_just_appeared_takes_no_click_and_no_key() {
    let scene = Scene::wary().await;
    let browser = &scene.browser;
    scene.request("dashboard").await;
    let soon_after = Some(browser.appearance_of(APPROVE).await + 500.0);
    browser.tap(Device::Mouse, browser.aim_at(APPROVE).await, 1, soon_after).await;
    browser.sees(REFUSAL).await;
    for key in ["Enter", " "] {
        browser.strike(APPROVE, key, false, soon_after).await;
        assert!(browser.was_refused().await, "{key:?}");
    }
    browser.strike(APPROVE, "Enter", true, None).await;
    assert_eq!([browser.was_refused().await, scene.is_asking("dashboard").await], [true, true]);

    browser.strike(APPROVE, "Enter", false, None).await;
    browser.sees("✓ Approved: touch dashboard").await;
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn a_double_click_on_pause_does_not_resume() {
    let scene = Scene::wary().await;
    let browser = &scene.browser;
    scene.send("a", "/goal Think hard").await;
    let _thinking = scene.calls.next().await;
    let spot = browser.aim_at("[id^=pause-]").await;
    browser.tap(Device::Mouse, spot, 1, None).await;
    let appeared = browser.appearance_of("[id^=resume-]").await;
    for (count, time) in [(1, Some(appeared + 100.0)), (2, None)] {
        browser.tap(Device::Mouse, browser.aim_at("[id^=resume-]").await, count, time).await;
        assert!(browser.was_refused().await);
    }
    assert_eq!(scene.session("a").await["goal"]["state"], "paused");
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn a_question_takes_no_second_press_and_no_answer_about_a_goal_that_has_been_replaced() {
    let scene = Scene::wary().await;
    let browser = &scene.browser;
    scene.send("a", "/goal The first").await;
    let _thinking = scene.calls.next().await;
    browser.press("The first").await;
    browser.aim_at("[id^=clear-]").await;
    let now = browser.evaluate("Date.now()").await.as_f64();
    browser.strike("[id^=clear-]", "Enter", false, None).await;
    browser.has("dialog[open] #cancel:focus").await;
    browser.strike("#agree", "Enter", false, now.map(|now| now + 300.0)).await;
    assert!(browser.was_refused().await);

    scene.send("a", "/stop").await;
    scene.send("a", "/goal The second").await;
    browser.sees("Cleared or replaced").await;
    browser.agree().await;
    browser.sees(REFUSAL).await;
    assert_eq!(scene.session("a").await["goal"]["text"], "The second");
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn a_row_that_is_removed_leaves_its_place_to_no_other() {
    let (site, calls) = site().await;
    let (_daemon, browser) = signed_in(&site).await;
    site.succeeds(&["send", "--no-wait", "Remind me"]).await;
    for text in ["Tea", "Cake"] {
        calls.answer(Answer::call("schedule", json!({"action": "add", "when": "in 2h", "text": text}))).await;
    }
    let _thinking = calls.next().await;
    browser.press("Schedules").await;
    let spot = browser.aim_at("#jobs button").await;
    browser.point_at(spot).await;
    let removal = "import('/assets/api.js').then((api) => api.write('DELETE', jobs.querySelector('button').dataset.delete))";
    browser.evaluate(removal).await;
    browser.evaluate("import('/assets/live.js').then((live) => live.refresh())").await;
    browser.has("#jobs li:first-child[inert]").await;
    browser.tap(Device::Mouse, spot, 1, None).await;
    assert_eq!(browser.evaluate("document.querySelector('dialog').open").await, false);
}
