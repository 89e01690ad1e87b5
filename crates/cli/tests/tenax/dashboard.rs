//! The dashboard in a real browser, with the test playing the agent and the judge.

use futures::channel::mpsc::unbounded;
use rustix::process::Signal;
use serde_json::json;
use tenax_llm::fake::Answer;
use tenax_telegram::fake::{FakeTelegram, Fault, TOKEN};
use tenax_testkit::soon;
use tokio::sync::{Mutex, mpsc, oneshot};

use crate::dashboard_browser::{Browser, ENTER};
use crate::site::{Daemon, Site, shell, verdict};

/// Each call to a model, as the way to answer it.
pub struct Calls(Mutex<mpsc::UnboundedReceiver<oneshot::Sender<Answer>>>);

impl Calls {
    pub async fn next(&self) -> oneshot::Sender<Answer> {
        soon("a call to a model", self.0.lock().await.recv()).await.unwrap()
    }

    pub async fn answer(&self, answer: Answer) {
        assert!(self.next().await.send(answer).is_ok(), "the call was abandoned");
    }

    pub async fn play_turn(&self, reply: &str, done: bool, reason: &str) {
        self.answer(Answer::text(reply)).await;
        self.answer(verdict(done, reason)).await;
    }
}

pub async fn site() -> (Site, Calls) {
    let (sender, calls) = mpsc::unbounded_channel();
    let site = Site::new(move |_| {
        let (answer, answered) = oneshot::channel();
        sender.send(answer).ok();
        async {
            let Ok(answer) = answered.await else { return std::future::pending().await };
            answer
        }
    });
    (site.await, Calls(Mutex::new(calls)))
}

pub async fn signed_in(site: &Site) -> (Daemon, Browser) {
    let (daemon, browser) = tokio::join!(site.serve(), Browser::start());
    // Without the timer that refreshes a page, whatever changes in it was brought by an event.
    browser.run_before_each_page("window.setInterval = () => 0").await;
    browser.open(site.succeeds(&["dashboard"]).await.trim()).await;
    browser.sees("Live").await;
    (daemon, browser)
}

pub async fn send(site: &Site, text: &str) {
    site.succeeds(&["send", "--no-wait", text]).await;
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn a_goal_from_the_form_advances_without_a_reload() {
    let (site, calls) = site().await;
    let (_daemon, browser) = signed_in(&site).await;
    browser.press("New goal").await;
    browser.type_into("[name=text]", "Make a file").await;
    browser.type_into("[name=checks]", "test -f made").await;
    browser.type_into("[name=max_turns]", "5").await;
    browser.press("Start working").await;
    browser.sees("0 / 5").await;
    browser.evaluate("window.sameDocument = true").await;

    calls.answer(shell("ls")).await;
    calls.play_turn("I have looked around.", false, "There is no file yet.").await;
    browser.sees("There is no file yet.").await;
    browser.sees("1 / 5").await;
    browser.type_into(".call summary:not([aria-disabled])", &ENTER.to_string()).await;
    browser.type_into("#text", "half a thought").await;

    calls.answer(shell("touch made")).await;
    calls.play_turn("Made.", false, "It is nearly there.").await;
    browser.sees("It is nearly there.").await;
    let kept = "[window.sameDocument, document.querySelector('.call').open, document.activeElement.value]";
    assert_eq!(browser.evaluate(kept).await, json!([true, true, "half a thought"]));
    assert_eq!(browser.errors().await, json!([]));
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn a_goal_that_is_paused_mid_turn_delivers_its_reply_unjudged() {
    let (site, calls) = site().await;
    let (_daemon, browser) = signed_in(&site).await;
    send(&site, "/goal Think hard").await;
    let thinking = calls.next().await;
    browser.press("Pause").await;
    browser.has(".card.paused").await;
    browser.press("Think hard").await;
    assert!(thinking.send(Answer::text("A thought.")).is_ok());
    browser.sees("A thought.").await;

    browser.press("Resume").await;
    let _thinking = calls.next().await;
    assert!(site.provider.calls().iter().all(|call| call.model() == "agent"));
    browser.press("Stop").await;
    browser.sees("Paused — by /stop").await;
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn a_command_runs_only_once_it_is_approved_on_the_first_page() {
    let (mut site, calls) = site().await;
    site.config["tools"]["approvals"] = "always".into();
    let (_daemon, browser) = signed_in(&site).await;
    let made = site.home().join("workspace/made");
    send(&site, "/goal Make a file").await;
    calls.answer(shell("touch made")).await;
    browser.sees("touch made").await;
    assert!(!made.exists());

    browser.press("Approve").await;
    calls.play_turn("Made.", true, "It is there.").await;
    calls.answer(verdict(true, "The reviewer finds it too.")).await;
    browser.has(".card.achieved").await;
    assert!(made.exists());
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn a_page_reconnects_after_the_daemon_is_killed() {
    let (mut site, calls) = site().await;
    let (daemon, browser) = signed_in(&site).await;
    site.config["http"]["listen"] = daemon.url.trim_start_matches("http://").into();
    browser.evaluate("window.sameDocument = true").await;
    send(&site, "/goal Count").await;
    let _interrupted = calls.next().await;
    daemon.end(Signal::KILL).await;
    browser.sees("Reconnecting").await;

    let _daemon = site.serve().await;
    calls.play_turn("One.", false, "It has reached one.").await;
    browser.sees("It has reached one.").await;
    calls.play_turn("Two.", true, "It has reached two.").await;
    browser.sees("It has reached two.").await;
    browser.sees("Live").await;
    assert_eq!(browser.evaluate("window.sameDocument").await, true);
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn a_script_tag_is_text_both_while_a_reply_streams_and_as_markdown() {
    let (site, calls) = site().await;
    let (daemon, browser) = signed_in(&site).await;
    browser.press("Chat").await;
    browser.sees("Talk to your agent").await;
    browser.sees("Live").await;
    browser.type_into("#text", &format!("Show me a script{ENTER}")).await;

    let script = "<script>window.ran = true</script>";
    let (events, stream) = unbounded();
    let write = |text: &str, finish_reason: Option<&str>| {
        let choice = json!({"index": 0, "delta": {"content": text}, "finish_reason": finish_reason});
        events.unbounded_send(format!("data: {}\n\n", json!({ "choices": [choice] }))).unwrap();
    };
    let traces = "[window.ran, document.querySelector('main :is(script, img)')]";
    calls.answer(Answer::raw(stream)).await;
    write(&format!("Here: {script} and "), None);
    browser.sees(script).await;
    assert_eq!(browser.evaluate(traces).await, json!([null, null]));

    write(&format!("a **picture**: ![plot]({}/plot.png)", daemon.url), Some("stop"));
    events.unbounded_send("data: [DONE]\n\n".to_owned()).unwrap();
    browser.has(".reply strong").await;
    browser.until("!document.querySelector('.draft')").await;
    browser.sees(&format!("{script} and a picture: Image: plot")).await;
    assert_eq!(browser.evaluate(traces).await, json!([null, null]));
    assert_eq!(browser.errors().await, json!([]));

    browser.type_into("#text", &format!("/sess{ENTER}{ENTER}")).await;
    browser.sees("1. Show me a script").await;
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn a_stranger_is_let_in_and_a_failed_send_is_shown() {
    let (mut site, telegram) = (Site::polite().await, FakeTelegram::start().await);
    site.config["platforms"]["telegram"] = json!({"token": TOKEN, "api_url": telegram.api_url()});
    let (daemon, browser) = (site.serve().await, Browser::start().await);
    let stranger = telegram.person(8);
    stranger.say("hi");
    stranger.sees("tenax pair").await;
    browser.open(site.succeeds(&["dashboard"]).await.trim()).await;
    browser.sees("1 person is waiting").await;
    browser.open(&format!("{}/people", daemon.url)).await;

    let description = "Forbidden: bot was blocked by the user".to_owned();
    telegram.fail("sendMessage", Fault::Refuse { code: 403, description });
    browser.press("Let in").await;
    browser.agree().await;
    browser.sees("Let in telegram user 8").await;
    browser.sees("Nobody is waiting").await;
    browser.press("Platforms").await;
    browser.has("#failed .cause").await;
    stranger.say("hi again");
    stranger.sees("Hello.").await;
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn files_go_both_ways_and_a_job_is_removed() {
    let (site, calls) = site().await;
    let (_daemon, browser) = signed_in(&site).await;
    browser.press("Chat").await;
    browser.sees("Talk to your agent").await;
    browser.sees("Live").await;
    let picked = site.folder().join("März.html");
    std::fs::write(&picked, "<p>Good</p>").unwrap();
    browser.type_into("#picker", picked.to_str().unwrap()).await;
    let hand_over = "{
        const holding = (name) => { const it = new DataTransfer(); it.items.add(new File(['x'], name)); return it; };
        text.dispatchEvent(new DragEvent('drop', {bubbles: true, dataTransfer: holding('dropped.txt')}));
        text.dispatchEvent(new ClipboardEvent('paste', {bubbles: true, clipboardData: holding('pasted.txt')}));
    }";
    browser.evaluate(&format!("(() => {hand_over})()")).await;
    browser.press("dropped.txt").await;
    browser.type_into("#text", &format!("Send it back{ENTER}")).await;
    browser.has("#timeline .attachment").await;
    assert_eq!(browser.texts("#timeline .attachment").await, ["März.html", "pasted.txt"]);
    browser.has("#attached:empty").await;
    assert_eq!(browser.evaluate("document.body.innerText.match(/dropped|uploads/) !== null").await, false);

    calls.answer(Answer::call("send_file", json!({"path": "uploads/März.html"}))).await;
    calls.answer(Answer::call("schedule", json!({"action": "add", "when": "in 2h", "text": "Tea"}))).await;
    calls.answer(Answer::text("All done.")).await;
    browser.sees("All done.").await;
    browser.press("März.html").await;
    assert_eq!(browser.downloaded("März.html").await, "<p>Good</p>");

    browser.press("Schedules").await;
    browser.sees("Live").await;
    browser.press("Remove").await;
    browser.agree().await;
    browser.sees("Removed: Tea").await;
    browser.sees("Nothing is scheduled").await;
    assert_eq!(browser.errors().await, json!([]));
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn the_platforms_page_keeps_a_past_error_and_lists_a_refused_delivery() {
    let (mut site, telegram) = (Site::polite().await, FakeTelegram::start().await);
    site.config["platforms"]["telegram"] = json!({"token": TOKEN, "api_url": telegram.api_url()});
    site.config["platforms"]["webhook"] =
        json!({"routes": {"ci": {"verify": "bearer", "secret": "open sesame, please", "prompt": "CI ran."}}});
    telegram.fail("getUpdates", Fault::ErrorPage(502));
    let (daemon, browser) = signed_in(&site).await;
    let stranger = telegram.person(8);
    stranger.say("hi");
    stranger.sees("tenax pair").await;
    let unsigned = "fetch('/webhooks/ci', {method: 'POST', body: '{}'}).then((it) => it.status)";
    assert_eq!(browser.evaluate(unsigned).await, 401);

    browser.open(&format!("{}/platforms", daemon.url)).await;
    browser.has("#platform-telegram .achieved").await;
    browser.sees("Last error").await;
    browser.sees("502").await;
    browser.has("#deliveries .blocked").await;
    browser.sees("header is missing").await;
}
