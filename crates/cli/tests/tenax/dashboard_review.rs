//! Reviewing a night's work in the dashboard: the form, the line, a goal's page and its changes.

use std::fs;

use serde_json::json;
use tenax_llm::fake::Answer;

use crate::dashboard::site;
use crate::dashboard_browser::Browser;
use crate::dashboard_conversation::LOSE_AN_ANSWER;
use crate::dashboard_scene::Scene;
use crate::site::{shell, verdict};

const CLEAR: &str = "\u{E009}a\u{E000}\u{E003}";

/// Sets a goal by the form, reads its outcome and its changes after the next goal, and rolls them back.
async fn main_path(scene: &Scene) {
    let Scene { site, calls, browser, .. } = scene;
    let shop = site.home().join("workspace/shop");
    fs::create_dir_all(shop.join("tests")).unwrap();
    fs::write(shop.join("tax.py"), "def rate():\n    return 1\n").unwrap();
    fs::write(shop.join("tests/test_tax.py"), "assert rate() == 1\n").unwrap();

    browser.press("New goal").await;
    browser.has("[name=max_turns][placeholder='20']").await;
    for (field, typed) in
        [("text", "Raise the tax"), ("folder", "shpo"), ("protect", "*.lock"), ("max_time", "$5")]
    {
        browser.type_into(&format!("[name={field}]"), typed).await;
    }
    for (field, mended) in [("max_time", "1h"), ("folder", "shop")] {
        browser.press("Start working").await;
        browser.type_into(&format!("[name={field}][aria-invalid]"), CLEAR).await;
        browser.type_into(&format!("[name={field}]"), mended).await;
    }
    browser.press("Start working").await;
    calls.answer(Answer::call("plan", json!({"items": ["[x] Find the rate", "Tell the shop"]}))).await;
    calls.answer(shell("sed -i s/1/2/ tax.py tests/test_tax.py")).await;
    calls.play_turn("Raised.", false, "It lacks a note.").await;
    calls.answer(Answer::call("delegate", json!({"task": "Write the note"}))).await;
    calls.answer(shell("echo Raised > NOTE.md")).await;
    calls.answer(Answer::text("The child has written it.")).await;
    calls.play_turn("Noted.", true, "The rate is 2.").await;
    calls.answer(verdict(true, "The reviewer finds it too.")).await;
    browser.sees("Goal achieved").await;

    browser.press("Its session").await;
    scene.write("/goal Rest").await;
    calls.play_turn("Rested.", true, "It has rested.").await;
    browser.sees("It has rested.").await;
    scene.visit("/").await;
    assert_eq!(browser.texts(".card .origin").await, ["dashboard form"; 2]);
    browser.press("Raise the tax").await;
    browser.has(".patch .added .keyword").await;
    let outcome = browser.texts("#outcome").await.concat();
    for words in
        ["The rate is 2.", "⚠ Tests", "tests/test_tax.py", "The reviewer finds it too.", "1 of 2 done"]
    {
        assert!(outcome.contains(words), "{words} is not in {outcome}");
    }
    assert_eq!(browser.texts(".changed bdi").await, ["tests/test_tax.py", "NOTE.md", "tax.py"]);
    browser.click("//summary[b = 'Child agent']").await;
    browser.has(".child .reply").await;

    for (tab, button, path, content) in [
        ("Turn 2", "Roll back this turn", "NOTE.md", None),
        ("Whole goal", "Roll back tax.py", "tax.py", Some("def rate():\n    return 1\n")),
        ("Whole goal", "Roll back all", "tests/test_tax.py", Some("assert rate() == 1\n")),
    ] {
        browser.press(tab).await;
        browser
            .until(&format!("document.querySelector('.tabs [aria-current=true]')?.textContent === '{tab}'"))
            .await;
        browser.press(button).await;
        browser.agree().await;
        browser.until(&format!("toast.textContent.includes('{path}')")).await;
        assert_eq!(fs::read_to_string(shop.join(path)).ok().as_deref(), content);
        // The next question must count this rollback, or it would change while it is open.
        browser.go("refresh").await;
        browser.has("#rolled-back").await;
    }
}

#[tokio::test]
#[ignore = "needs Chromium, chromedriver and axe-core"]
async fn a_goal_is_set_reviewed_and_rolled_back() {
    let scene = Scene::with(|_| ()).await;
    main_path(&scene).await;
    scene.audit().await;
}

#[tokio::test]
#[ignore = "needs Firefox and geckodriver"]
async fn the_same_works_in_firefox() {
    let (site, calls) = site().await;
    let (daemon, browser) = tokio::join!(site.serve(), Browser::firefox());
    browser.open(site.succeeds(&["dashboard"]).await.trim()).await;
    browser.sees("Live").await;
    main_path(&Scene { site, calls, daemon, browser }).await;
}

#[tokio::test]
#[ignore = "needs Chromium, chromedriver and axe-core"]
async fn a_line_is_added_to_reordered_and_trimmed_and_a_goal_that_is_set_aside_needs_you() {
    let scene = Scene::with(|_| ()).await;
    let Scene { calls, browser, .. } = &scene;
    scene.send("a", "/goal First").await;
    let _thinking = calls.next().await;
    for next in ["/next Second", "/next Third"] {
        scene.send("a", next).await;
    }
    browser.sees("Third").await;
    browser.press("Add").await;
    browser.type_into("[name=text]", "Fourth").await;
    browser.evaluate(LOSE_AN_ANSWER).await;
    browser.press("Put it in line").await;
    browser.sees("Tenax does not answer").await;
    scene.audit().await;
    browser.press("Put it in line").await;
    browser.has(".line").await;
    assert_eq!(browser.texts(".line li > div").await, ["Second", "Third", "Fourth"]);
    browser.press("Move up: Fourth").await;
    browser.until("document.querySelector('.line li:last-child').textContent.includes('Third')").await;
    browser.press("Remove: Second").await;
    browser.agree().await;
    browser.until("document.querySelectorAll('.line li').length === 2").await;
    assert_eq!(browser.texts(".line li > div").await, ["Fourth", "Third"]);

    scene.send("b", "/goal Left behind").await;
    let _thinking = calls.next().await;
    for command in ["/stop", "/new"] {
        scene.send("b", command).await;
    }
    browser.point_at((5.0, 5.0)).await;
    browser.has("#needs-you [id^=clear-]").await;
    scene.audit().await;
    browser.press("Resume").await;
    let _thinking = calls.next().await;
    assert_eq!(scene.session("b").await["goal"]["text"], "Left behind");
}

#[tokio::test]
#[ignore = "needs Chromium, chromedriver and axe-core"]
async fn a_diff_of_5000_files_opens_a_page_at_a_time() {
    let scene = Scene::with(|_| ()).await;
    let Scene { calls, browser, .. } = &scene;
    scene.send("a", "/goal Generate").await;
    calls
        .answer(shell("for n in $(seq 1000 5998); do echo \"x = $n\" > $n.py; done; seq 2000 > long.txt"))
        .await;
    let _thinking = calls.next().await;
    let watch = "window.longest = 0; new PerformanceObserver((tasks) => tasks.getEntries()
        .forEach((it) => longest = Math.max(longest, it.duration))).observe({type: 'longtask'})";
    browser.run_before_each_page(watch).await;
    let goal = format!("/goals/{}", scene.session("a").await["goal"]["id"]);
    scene.visit(&goal).await;
    browser.sees("5,000 files").await;
    assert_eq!(browser.texts(".changed bdi").await.len(), 50);
    assert!(browser.evaluate("longest").await.as_f64().unwrap() < 2000.0);

    scene.visit(&format!("{goal}?page=100")).await;
    browser.click("//summary[bdi = 'long.txt']").await;
    browser.press("1,201 more lines").await;
    browser.sees("401 more lines").await;
    assert!(browser.texts(".patch .added").await.concat().contains("x = 5998"));
}
