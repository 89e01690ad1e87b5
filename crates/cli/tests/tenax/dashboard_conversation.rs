//! The dashboard loses nothing that is written in it, and shows all that happens in a session.

use futures::channel::mpsc::unbounded;
use rustix::process::Signal;
use serde_json::json;
use tenax_llm::fake::Answer;

use crate::dashboard_browser::ENTER;
use crate::dashboard_scene::Scene;
use crate::site::shell;

const BACKSPACE: char = '\u{E003}';
const WARNS: &str = "!dispatchEvent(new Event('beforeunload', {cancelable: true}))";
const PROMPTS: &str = "#timeline .prompt:not(.pending, .command)";
/// Lets the next post through, and then loses its answer.
pub const LOSE_AN_ANSWER: &str = "void (window.fetch = ((real) => async (path, options) => {
    const response = await real(path, options);
    if (options.method !== 'POST') return response;
    window.fetch = real;
    throw new TypeError('lost');
})(window.fetch))";

#[tokio::test]
#[ignore = "needs Chromium, chromedriver and axe-core"]
async fn what_is_written_is_sent_once_or_kept() {
    let scene = Scene::with(|_| ()).await;
    let Scene { site, calls, browser, .. } = &scene;
    scene.visit("/chat").await;

    // A draft outlasts a reload and another page, and a file makes the browser ask.
    browser.type_into("#text", "hello").await;
    browser.go("refresh").await;
    scene.visit("/usage").await;
    scene.visit("/chat").await;
    assert_eq!(browser.evaluate(&format!("[text.value, {WARNS}]")).await, json!(["hello", false]));
    let file = site.folder().join("notes.txt");
    std::fs::write(&file, "first").unwrap();
    browser.type_into("#picker", file.to_str().unwrap()).await;
    browser.sees("notes.txt").await;
    assert_eq!(browser.evaluate(WARNS).await, true);

    // A file that was saved again, and a folder, are named.
    std::fs::File::options().write(true).open(&file).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    scene.write("").await;
    browser.sees("notes.txt can").await;
    browser.press("notes.txt").await;
    for step in ["dragEnter", "dragOver", "drop"] {
        let data = json!({"items": [], "files": [site.folder()], "dragOperationsMask": 1});
        browser.cdp("Input.dispatchDragEvent", json!({"type": step, "x": 600, "y": 300, "data": data})).await;
    }
    browser.has("#attached button").await;
    scene.write("").await;
    browser.sees("project can").await;
    browser.press("project").await;

    // A message whose answer was lost is taken once, and the error goes when it is through.
    browser.evaluate(LOSE_AN_ANSWER).await;
    scene.write("").await;
    browser.sees("Tenax does not answer").await;
    scene.write(&format!(" {BACKSPACE}")).await;
    browser.until("!toast.textContent && !outbox.children.length").await;
    assert_eq!(scene.session("dashboard").await["queued"], 0);

    // A reply is Markdown while it streams, and is whole after a reload.
    let (events, stream) = unbounded();
    let write = |text: &str| {
        let choice = json!({"index": 0, "delta": {"content": text}});
        events.unbounded_send(format!("data: {}\n\n", json!({ "choices": [choice] }))).unwrap();
    };
    calls.answer(Answer::raw(stream)).await;
    write("# Big\n## Small\nSee https://a.test/b and **this** ");
    browser.has(".draft strong").await;
    browser.go("refresh").await;
    write("too.");
    browser.sees("and this too.").await;
    browser.has(".draft h3 + h4 + p a[href='https://a.test/b']").await;

    // Three messages on a slow link stay three. They wait, and Stop gives them back with their file.
    browser.cdp("Network.enable", json!({})).await;
    let link = |latency: u32, rate: i32| json!({"offline": false, "latency": latency, "downloadThroughput": -1, "uploadThroughput": rate});
    browser.cdp("Network.emulateNetworkConditions", link(150, 300_000)).await;
    std::fs::write(&file, "x".repeat(600_000)).unwrap();
    browser.type_into("#picker", file.to_str().unwrap()).await;
    scene.write(&format!("one{ENTER}two{ENTER}three")).await;
    browser
        .until("[...outbox.querySelectorAll('progress')].some((it) => it.value > 0 && it.value < 1)")
        .await;
    assert_eq!(browser.evaluate(WARNS).await, true);
    browser.until("timeline.querySelectorAll('.pending').length === 3 && !outbox.children.length").await;
    browser.cdp("Network.emulateNetworkConditions", link(0, -1)).await;
    scene.audit().await;
    browser.press("Stop").await;
    browser.until(r"text.value === 'one\n\ntwo\n\nthree' && attached.textContent === 'notes.txt'").await;
    assert_eq!(browser.texts(PROMPTS).await, ["hello"]);
}

#[tokio::test]
#[ignore = "needs Chromium, chromedriver and axe-core"]
async fn a_sessions_page_shows_failures_and_commands_and_says_when_it_is_not_live() {
    let scene = Scene::with(|_| ()).await;
    let Scene { site, calls, daemon, browser } = &scene;
    scene.send("a", "Tell me about walruses").await;
    calls.answer(Answer::error(401, "That key is wrong")).await;
    let id = scene.session("a").await["id"].to_string();
    scene.visit(&format!("/sessions/{id}")).await;
    browser.sees("The turn failed.").await;
    assert!(browser.texts("#timeline .fault").await[0].contains("That key is wrong"));
    let failure = "import('/assets/dom.js').then(({toast}) => {
        toast('Run `mend <key>`.', 'failure');
        const box = document.querySelector('#toast'), html = box.innerHTML;
        box.replaceChildren();
        return html;
    })";
    assert_eq!(browser.evaluate(failure).await, "Run <code>mend &lt;key&gt;</code>.");

    // From an earlier page, both the link and a message lead to the newest.
    let earlier = format!("/sessions/{id}?before={id}");
    scene.visit(&earlier).await;
    browser.press("Go to the latest").await;
    browser.sees("The turn failed.").await;
    scene.visit(&earlier).await;
    scene.write("/status").await;
    browser.has("#timeline .command").await;
    assert_eq!(browser.texts("#timeline .command").await, ["/status"]);

    // Of three sessions the oldest is found, resumed, and then listed first.
    for text in ["Second", "Third"] {
        scene.send("a", "/new").await;
        site.succeeds(&["send", "--no-wait", "--chat", "api:a", text]).await;
        let _abandoned = calls.next().await;
        scene.send("a", "/stop").await;
    }
    scene.visit("/sessions").await;
    browser.type_into("[name=q]", &format!("walrus{ENTER}")).await;
    browser.has(".rows li:only-child small").await;
    scene.audit().await;
    browser.press("Tell me about walruses").await;
    browser.press("Resume this session").await;
    scene.write("Once more").await;
    calls.answer(Answer::text("They have tusks.")).await;
    browser.sees("They have tusks.").await;
    scene.audit().await;
    scene.visit("/sessions").await;
    assert_eq!(browser.texts(".rows a").await, ["Tell me about walruses", "Third", "Second"]);

    scene.visit(&format!("/sessions/{id}")).await;
    // The timer that would refresh the page is off in tests.
    let refresh = "void import('/assets/live.js').then((live) => live.refresh())";
    daemon.signal(Signal::STOP);
    browser.evaluate(refresh).await;
    browser.sees("Reconnecting").await;
    daemon.signal(Signal::CONT);
    browser.sees("Live").await;
    site.succeeds(&["sessions", "delete", &id]).await;
    browser.evaluate(refresh).await;
    browser.sees("There is no session").await;
    assert_eq!(browser.texts("#connection").await, ["Gone"]);
    scene.visit("/no/such/page").await;
    browser.sees("There is no page at this address.").await;
    scene.audit().await;
}

#[tokio::test]
#[ignore = "needs Chromium, chromedriver and axe-core"]
async fn a_goals_timeline_has_what_people_did_and_its_card_has_the_totals() {
    let scene = Scene::with(|site| {
        site.config["tools"]["approvals"] = "always".into();
        site.config["model"]["price"] = json!({"input": 9000, "output": 9000});
        site.config["auxiliary"]["goal_judge"]["price"] = json!({"input": 9000, "output": 9000});
    })
    .await;
    let Scene { calls, browser, .. } = &scene;
    scene.send("a", "/goal Count\nbudget: 1000 turns, 888M tokens, $99999, 99h 59m").await;
    calls.play_turn("One.", false, "More.").await;
    calls.answer(Answer::error(401, "That key is wrong")).await;
    browser.has("#needs-you .card").await;
    browser.sees("Resume renews its budget").await;
    browser.look(360, "light").await;
    let fits = "[...document.querySelectorAll('.card, .bars, .bars div')].every((it) => it.scrollWidth <= it.clientWidth)";
    assert_eq!(browser.evaluate(fits).await, true);
    browser.look(1280, "light").await;

    browser.press("Count").await;
    browser.has("#timeline .fault").await;
    browser.press("Resume").await;
    calls.answer(shell("echo no")).await;
    browser.press("Deny").await;
    calls.answer(shell("sleep 600")).await;
    browser.sees("sleep 600").await;
    browser.press("Approve").await;
    browser.has(".call .badge.active").await;
    browser.press("Pause").await;
    browser.sees("Paused — on request").await;
    scene.write("/budget 7 turns").await;
    browser.sees("Budget changed").await;
    browser.press("Resume").await;
    browser.sees("Under way").await;
    browser.press("Stop").await;
    browser.sees("Paused — by /stop").await;
    assert_eq!(browser.texts(".call .badge").await, ["Denied", "Stopped"]);
    let actions = browser.texts(".action span").await;
    let expected = [
        "Goal resumed",
        "Denied",
        "Approved",
        "Goal paused",
        "Budget changed",
        "Goal resumed",
        "Goal stopped",
    ];
    assert!(
        actions.len() == 7 && actions.iter().zip(expected).all(|(it, start)| it.starts_with(start)),
        "{actions:?}"
    );
    scene.audit().await;

    browser.press("Resume").await;
    calls.play_turn("Two.", true, "Both.").await;
    browser.sees("Goal achieved").await;
    scene.visit("/").await;
    assert_eq!(browser.texts(".card.achieved .bars b").await[..2], ["2", "6k"]);
}
