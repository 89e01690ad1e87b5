use futures::FutureExt;
use jiff::Timestamp;
use tenax_core::budget::Budget;
use tenax_core::goal::{Cause, Criteria, Event, Finding, Goal, Verdict};
use tenax_core::ids::{ChatKey, GoalId};
use tenax_core::session::Session;
use tenax_store::{Page, Selection, Store, sessions};

use crate::Database;

crate::on_both!(a_session_is_listed_by_the_state_that_its_goal_is_in_now);

const SELECTIONS: [(&str, Selection<'_>); 6] = [
    ("active", Selection::WithLiveGoal("active")),
    ("paused", Selection::WithGoal("paused")),
    ("by a person", Selection::WithPausedGoal { by_itself: false }),
    ("by itself", Selection::WithPausedGoal { by_itself: true }),
    ("set aside", Selection::SetAside),
    ("achieved", Selection::WithGoal("achieved")),
];

/// Stores a change to the session, and returns the names of the selections that then find it.
async fn listed_after(
    store: &Store,
    session: &mut Session,
    change: impl FnOnce(&mut Session),
) -> Vec<&'static str> {
    let before = session.clone();
    change(session);
    let after = session.clone();
    let saved = store.write(move |tx| {
        async move { sessions::save(tx, &before, &after, Timestamp::UNIX_EPOCH).await }.boxed()
    });
    saved.await.unwrap();

    let mut names = Vec::new();
    for (name, selection) in SELECTIONS {
        if !store.records().sessions(selection, Page::newest(9)).await.unwrap().is_empty() {
            names.push(name);
        }
    }
    names
}

async fn a_session_is_listed_by_the_state_that_its_goal_is_in_now(database: Database) {
    let store = database.open().await;
    let created = store.write(|tx| {
        async move { sessions::create(tx, &ChatKey::new("api", "a"), Timestamp::UNIX_EPOCH).await }.boxed()
    });
    let it = &mut created.await.unwrap();
    let set = |id| {
        let goal = Goal::new(GoalId(id), 1, Criteria::default(), Budget::of_turns(1));
        |session: &mut Session| session.goal = Some(goal)
    };
    let meet = |event| |session: &mut Session| _ = session.goal.as_mut().unwrap().handle(event).unwrap();
    let judged = |finding| Event::Judged(Verdict::new(finding, "So it is.".into()));

    assert_eq!(listed_after(&store, it, set(100)).await, ["active"]);
    assert_eq!(listed_after(&store, it, meet(Event::Pause(Cause::Asked))).await, ["paused", "by a person"]);
    assert_eq!(listed_after(&store, it, |it| it.is_current = false).await, ["paused", "set aside"]);
    assert_eq!(listed_after(&store, it, |it| it.is_current = true).await, ["paused", "by a person"]);
    assert!(listed_after(&store, it, |it| it.goal = None).await.is_empty());

    assert_eq!(listed_after(&store, it, set(101)).await, ["active"]);
    let trouble = Event::Pause(Cause::Trouble("The key is refused.".into()));
    assert_eq!(listed_after(&store, it, meet(trouble)).await, ["paused", "by itself"]);

    assert_eq!(listed_after(&store, it, set(102)).await, ["active"]);
    assert_eq!(listed_after(&store, it, meet(judged(Finding::Done))).await, ["achieved"]);
    assert_eq!(listed_after(&store, it, |it| it.is_current = false).await, ["achieved"]);
}
