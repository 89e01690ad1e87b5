//! The dashboard's pages about the installation: people, platforms, schedules and usage.

use futures::FutureExt;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use tenax_core::author::Author;
use tenax_core::ids::{ChatKey, JobId};
use tenax_core::schedule::{Job, Rule, Task};
use tenax_core::usage::{Money, Usage};
use tenax_llm::fake::Answer;
use tenax_store::{Location, Purpose, Store, jobs, sessions, usage};
use tenax_telegram::fake::{FakeTelegram, Fault, TOKEN};

use crate::dashboard::{signed_in, site};
use crate::dashboard_scene::Scene;

#[tokio::test]
#[ignore = "needs Chromium, chromedriver and axe-core"]
async fn people_are_managed_stuck_sends_are_listed_and_a_broken_route_stops_no_other() {
    let telegram = FakeTelegram::start().await;
    let route = |prompt| json!({"verify": "bearer", "secret": "open sesame, please", "prompt": prompt, "wake_only": true});
    let scene = Scene::with(|site| {
        site.config["platforms"] = json!({
            "telegram": {"token": TOKEN, "api_url": telegram.api_url(), "allowed_users": [7]},
            "webhook": {"routes": {"good": route("CI ran."), "broken": route("{{ oops")}},
        });
    })
    .await;
    let Scene { calls, browser, .. } = &scene;
    for id in [8, 9] {
        telegram.person(id).say("hi");
        telegram.person(id).sees("tenax pair").await;
    }
    scene.visit("/people").await;
    scene.audit().await;
    browser.click("//li[contains(., 'user 9')]//button[. = 'Decline']").await;
    browser.sees("Declined telegram user 9").await;
    browser.click("//li[contains(., 'user 8')]//button[. = 'Let in']").await;
    browser.agree().await;
    browser.sees("Let in telegram user 8").await;
    telegram.person(8).say("hi again");
    calls.answer(Answer::text("Hello.")).await;
    telegram.person(8).sees("Hello.").await;
    scene.visit("/people").await;
    assert_eq!(browser.texts("#person-telegram-8 dd").await, ["$0.00 / $20.00", "1k / 20M"]);
    for (button, news) in [("Make owner", "is now an owner"), ("Remove", "Removed")] {
        browser.press(button).await;
        browser.agree().await;
        browser.sees(news).await;
    }
    browser.point_at((5.0, 5.0)).await;
    browser.until("!document.getElementById('person-telegram-8')").await;

    let post = "{method: 'POST', body: '{}', headers: {Authorization: 'Bearer open sesame, please'}}";
    for (path, status) in [("good", 202), ("good/", 202), ("broken", 503), ("good/more", 404)] {
        let answer =
            browser.evaluate(&format!("fetch('/webhooks/{path}', {post}).then((it) => it.status)")).await;
        assert_eq!(answer, status, "{path}");
    }

    telegram.fail("sendMessage", Fault::ErrorPage(502));
    for _ in 0..30 {
        telegram.fail("sendMessage", Fault::Refuse { code: 500, description: "The later cause".into() });
    }
    for _ in 0..5 {
        telegram.person(7).say("/subgoal");
    }
    scene.visit("/platforms").await;
    browser.sees("A route is off: platforms.webhook.routes.broken").await;
    browser.evaluate("import('/assets/live.js').then(({refresh}) => void (async () => { for (;;) await refresh(); })())").await;
    browser.until("failed.textContent.split('The later cause').length === 6").await;
    assert_eq!(
        browser.texts("#failed .cause small").await,
        ["No active goal. Set one with /goal <text>."; 5]
    );
    for path in ["/platforms", "/sign-ins", "/goals/active"] {
        scene.visit(path).await;
        scene.audit().await;
    }
}

#[tokio::test]
#[ignore = "needs Chromium, chromedriver and axe-core"]
async fn jobs_and_days_are_in_order_and_in_the_browsers_zone() {
    let (site, calls) = site().await;
    let (zone, now) = (TimeZone::get("America/New_York").unwrap(), Timestamp::now());
    // A call just after the midnight before the clocks last changed, and one just before it.
    let day = zone.to_datetime(zone.preceding(now).next().unwrap().timestamp()).date();
    let (midnight, half_hour) = (zone.to_timestamp(day.into()).unwrap(), SignedDuration::from_mins(30));
    let store = Store::take_over(&Location::parse("sqlite:tenax.db", &site.home()).unwrap()).await.unwrap();
    let filled = store.write(move |tx| {
        async move {
            let chat = ChatKey::new("api", "a");
            let session = sessions::create(tx, &chat, now).await?.id;
            for (at, dollars) in [(midnight - half_hour, 1.0), (midnight + half_hour, 2.0)] {
                let used = Usage { input: 10, cost: Some(Money::from_dollars(dollars)), ..Usage::default() };
                usage::record_call(tx, session, None, Purpose::Agent, "agent", used, at).await?;
            }
            for hours in (1..=51).rev() {
                let job = Job {
                    id: JobId(tx.next_id()),
                    chat: chat.clone(),
                    author: Author::default(),
                    task: Task::Reminder,
                    text: format!("In {hours} hours"),
                    rule: Rule::Once,
                    due_at: Some(now + SignedDuration::from_hours(hours)),
                    is_approved: true,
                    gate: None,
                };
                jobs::save(tx, &job).await?;
            }
            Ok(())
        }
        .boxed()
    });
    filled.await.unwrap();
    store.close().await;
    let (daemon, browser) = signed_in(&site).await;
    let scene = Scene { site, calls, daemon, browser };
    let browser = &scene.browser;
    browser.cdp("Emulation.setTimezoneOverride", json!({"timezoneId": "America/New_York"})).await;

    scene.visit("/usage?days=365").await;
    for (row, cost) in [
        (format!("#day-{}", day.yesterday().unwrap()), "$1.00"),
        (format!("#day-{day}"), "$2.00"),
        ("tfoot".into(), "$3.00"),
    ] {
        assert_eq!(browser.texts(&format!("{row} td:last-child")).await, [cost]);
    }
    scene.audit().await;

    scene.visit("/schedules?page=2").await;
    scene.audit().await;
    browser.press("Remove").await;
    browser.agree().await;
    browser.point_at((5.0, 5.0)).await;
    browser.until("jobs.children.length === 50").await;
    let rows = browser.texts("#jobs li > :first-child").await;
    assert!(
        rows.iter().zip(1..).all(|(row, hours)| row.starts_with(&format!("In {hours} hours"))),
        "{rows:?}"
    );
    let due = zone.to_datetime(now + SignedDuration::from_hours(1)).strftime("%-I:%M").to_string();
    assert!(rows[0].contains(&due) && rows[0].ends_with("set by you"), "{}", rows[0]);
}
