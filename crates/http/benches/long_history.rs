//! Whether pages slow down as history grows: `cargo bench -p tenax-http`.
//!
//! Two gateways, with 100 and 10,000 sessions of 100 messages each, are asked in turn over loopback,
//! so that whatever else the machine does weighs on both alike.

use std::time::{Duration, Instant};

use anyhow::Result;
use futures::FutureExt;
use jiff::Timestamp;
use tenax_core::budget::{Budget, Spending};
use tenax_core::goal::{Cause, Criteria, Event, Finding, Goal, LogEntry, Verdict};
use tenax_core::ids::{ApprovalId, ChatKey, GoalId, PieceId, SessionId, TurnId};
use tenax_core::session::{Scope, Session};
use tenax_core::transcript::{Message, Origin, Reply};
use tenax_core::turn::{self, Approval, Prompt, Turn};
use tenax_core::wait::{Awaited, WaitRequest};
use tenax_store::{Tx, goals, history, sessions};
use tenax_testkit::{Setup, Stage};

const SESSIONS: [usize; 2] = [100, 10_000];
/// Each is two messages and a verdict.
const TURNS: u32 = 50;
const ROUNDS: usize = 500;

struct Site {
    url: String,
    sessions: Vec<(SessionId, GoalId)>,
    _stage: Stage,
}

#[tokio::main]
async fn main() -> Result<()> {
    let sites = [Site::with(SESSIONS[0]).await?, Site::with(SESSIONS[1]).await?];
    println!("Median of {ROUNDS} requests, with {} and with {} sessions:", SESSIONS[0], SESSIONS[1]);
    for route in ["/", "/sessions/{id}", "/api/sessions/{id}/messages"] {
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..ROUNDS {
            for (site, times) in sites.iter().zip(&mut times) {
                times.push(site.time(route).await?);
            }
        }
        let [few, many] = times.map(median);
        println!("  {route:28} {few:>9.2?} {many:>9.2?}  {:.2}x", many.div_duration_f64(few));
    }
    Ok(())
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

impl Site {
    /// The rows are written behind the gateway's back, so none of the goals runs.
    async fn with(count: usize) -> Result<Self> {
        let stage = Stage::start(Setup::default()).await;
        let mut sessions = Vec::new();
        for number in 0..count {
            sessions.push(stage.store.write(move |tx| add_session(tx, number).boxed()).await?);
        }
        // Turn by turn, so that a session's rows lie far apart, as they do in a busy daemon.
        for turn in 1..=TURNS {
            let sessions = sessions.clone();
            stage.store.write(move |tx| add_turn(tx, sessions, turn).boxed()).await?;
        }
        let url = stage.base_url.clone();
        Ok(Self { url, sessions, _stage: stage })
    }

    /// For a session picked at random.
    async fn time(&self, route: &str) -> Result<Duration> {
        let (session, _) = self.sessions[rand::random_range(0..self.sessions.len())];
        let url = format!("{}{}", self.url, route.replace("{id}", &session.to_string()));
        let request = tenax_net::client(&url.parse()?).await?.get(url).bearer_auth(Stage::TOKEN);
        let began = Instant::now();
        request.send().await?.error_for_status()?.bytes().await?;
        Ok(began.elapsed())
    }
}

/// The first 84 fill each group of the first page. Of the newer ones, half are achieved and half were
/// paused and left for a new session, which the first page has to look past.
async fn add_session(tx: &mut Tx, number: usize) -> tenax_store::Result<(SessionId, GoalId)> {
    let now = Timestamp::now();
    let empty = sessions::create(tx, &ChatKey::new("api", number), now).await?;
    let criteria = Criteria { text: format!("Get test suite {number} green"), ..Criteria::default() };
    let mut goal = Goal::new(GoalId(tx.next_id()), 1, criteria, Budget::of_turns(TURNS));
    let judged = |finding| Event::Judged(Verdict::new(finding, "So it is.".into()));
    let mut session = Session { title: Some("Get it green".into()), ..empty.clone() };
    let event = match (number < 84, number % 6) {
        (true, 0) => {
            session.turn = Some(turn_that_asks(tx.next_id(), now));
            judged(Finding::Continue)
        }
        (true, 1) => judged(Finding::Blocked),
        (true, 2) => judged(Finding::Continue),
        (true, 3) => Event::Wait(WaitRequest { awaited: Awaited::Timer, longest: None }.beginning(now)),
        (true, 4) => Event::Pause(Cause::Asked),
        (true, _) | (false, 0..3) => judged(Finding::Done),
        (false, _) => {
            session.is_current = false;
            Event::Pause(Cause::Stopped)
        }
    };
    goal.handle(event).expect("an active goal takes any of these");
    let ids = (session.id, goal.id());
    session.goal = Some(goal);
    sessions::save(tx, &empty, &session, now).await?;
    Ok(ids)
}

fn turn_that_asks(id: i64, expires_at: Timestamp) -> Turn {
    let (reason, action) = ("it deletes files".into(), "rm -r build".into());
    let approval =
        Approval { id: ApprovalId(id), reason, action, needs_owner: false, piece: PieceId(id), expires_at };
    let (mut turn, _) = Turn::open(TurnId(id), Prompt::default(), true, None, None);
    turn.handle(turn::Event::ApprovalAsked(approval));
    turn
}

async fn add_turn(tx: &mut Tx, sessions: Vec<(SessionId, GoalId)>, turn: u32) -> tenax_store::Result<()> {
    let (now, text) = (Timestamp::now(), "One more test passes, and `cargo test` names the rest. ".repeat(4));
    let reply = Message::Assistant(Reply { text, ..Reply::default() });
    let (finding, reason) = (Some(Finding::Continue), "Some tests still fail.".into());
    let verdict = LogEntry { turn, finding, reason, checks: Vec::new(), spent: Spending::TURN };
    for (session, goal) in sessions {
        let scope = Scope { session, goal: Some(goal), turn: None };
        history::append_prompt(
            tx,
            scope,
            "Go on with the next test.".into(),
            Origin::Continuation,
            &Default::default(),
            now,
        )
        .await?;
        history::append(tx, scope, &reply, Origin::Person, now).await?;
        goals::log_turn(tx, session, goal, &verdict, now).await?;
    }
    Ok(())
}
