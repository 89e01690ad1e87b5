//! One piece of a session's work: its turn's present stage, as far as that goes.

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;

use futures::FutureExt;
use tenax_core::ids::SessionId;
use tenax_core::session::{Assignment, Parent, Session};
use tenax_core::turn::{Event, Stage, Step, Turn};
use tenax_store::StoreError;
use tracing::{Instrument, Span, info_span};

use super::claim::claim;
use super::work::Recorded;
use super::worker::{Halt, Worker};
use super::{approval, briefing, compact, errand, inspection, receive, tools, verdict, work};
use crate::changes::joint::JointRecordings;
use crate::changes::recording::Site;
use crate::folder;
use crate::services::Services;
use crate::session::at_session;
use crate::session::effects::tell_turn;

/// What all workers share.
pub struct Runner {
    services: Arc<Services>,
    recordings: JointRecordings,
}

impl Runner {
    pub fn new(services: Arc<Services>) -> Self {
        Self { services, recordings: JointRecordings::default() }
    }

    /// Claims the session's next piece of work, and does it.
    pub async fn claim_and_run(&self, id: SessionId, is_retry: bool) -> Result<(), StoreError> {
        if is_retry {
            // It is a write, so no model is called while nothing can be stored.
            let restarted = Event::Restarted("The database failed");
            at_session(&self.services, id, |tx| tell_turn(tx, restarted).boxed()).await?;
        }
        match at_session(&self.services, id, |tx| claim(tx).boxed()).await? {
            Some(session) => self.run(&session).await,
            None => Ok(()),
        }
    }

    /// Does the work of a session that has just been claimed.
    ///
    /// The future may be dropped at any point. Whatever it had recorded stands, and the next claim
    /// goes on from there.
    pub async fn run(&self, session: &Session) -> Result<(), StoreError> {
        let Some(turn) = &session.turn else { return Ok(()) };
        let worker = Worker::new(&self.services, session, turn.id());
        // This future is large. Pinning it here keeps `timed` and `instrument` from copying it.
        let done = pin!(async {
            match AssertUnwindSafe(self.run_stage(&worker, session, turn)).catch_unwind().await {
                Ok(done) => done,
                Err(_) => {
                    worker
                        .tell(Event::Failed(
                            "Tenax hit a bug in this turn; please report it with the log".into(),
                        ))
                        .await
                }
            }
        });
        match worker.timed(done).instrument(span_of(session, turn)).await {
            Ok(()) | Err(Halt::NotOurs) => Ok(()),
            Err(Halt::Store(error)) => Err(error),
        }
    }

    async fn run_stage(&self, worker: &Worker<'_>, session: &Session, turn: &Turn) -> Result<(), Halt> {
        let author = session.author().unwrap_or(turn.author());
        let site = folder::tools_of(&self.services, session, author)
            .map(|tools| Site::of(session, turn, author, tools));
        match (turn.stage(), session.active_goal(), site) {
            (Stage::Compact, ..) => compact::run(worker, worker.context().await?).await,
            (Stage::Errand(errand), ..) => errand::run(worker, turn.id(), author, errand).await,
            (Stage::Judge { .. } | Stage::Check { .. } | Stage::Review { .. }, None, _) => {
                worker.tell(Event::JudgingOver).await
            }
            (Stage::Work(Step::Delegating(_)), ..) => {
                worker.step(|tx| approval::take_childs_request(tx).boxed()).await
            }
            (_, _, Err(error)) => worker.tell(Event::Failed(error.to_string())).await,
            (Stage::Receive(prompt), _, Ok(site)) => receive::run(worker, &site.tools, prompt.clone()).await,
            (Stage::Work(_), _, Ok(site)) => self.work(worker, session, turn, site).await,
            (Stage::Judge { reply }, Some(goal), Ok(site)) => {
                verdict::judge(worker, &site, goal, reply).await
            }
            (Stage::Check { reply, verdict }, Some(goal), Ok(site)) => {
                inspection::check(worker, session, &site, goal, reply, verdict).await
            }
            (Stage::Review { inspection, reviewer, .. }, Some(goal), Ok(site)) => {
                inspection::finish_review(worker, &site, goal, inspection, reviewer).await
            }
        }
    }

    /// Runs the agent's loop, with the tools and the history of the agent, a child agent or a reviewer.
    async fn work(
        &self,
        worker: &Worker<'_>,
        session: &Session,
        turn: &Turn,
        site: Site,
    ) -> Result<(), Halt> {
        let (store, terms) = (&self.services.store, self.services.platforms.terms(&session.chat));
        match session.parent {
            None => {
                tracing::info!(steps = turn.steps(), "the agent is at work");
                let mut history = briefing::prepare(worker, &site, session, turn).await?;
                history.extend(work::steering_that_waited(worker, session, turn, &history).await?);
                let toolbox = tools::toolbox(worker, &site.tools, &terms).await;
                let recorded = Recorded { site: &site, recordings: &self.recordings };
                work::run(worker, &toolbox, history, turn.steps(), Some(recorded), None).await
            }
            Some(Parent { assignment: Assignment::Review, .. }) => {
                let (tools, history) = (site.tools.for_review(session.id), worker.context().await?);
                work::run(worker, &tools.toolbox(), history, turn.steps(), None, None).await
            }
            Some(Parent { session: parent, assignment: Assignment::Task { .. } }) => {
                // What a child agent changes is recorded as a part of its parent's turn.
                let parent = store.records().session(parent).await?.map(|listed| listed.session);
                let Some((parent, parents_turn)) =
                    parent.as_ref().and_then(|it| Some((it, it.turn.as_ref()?)))
                else {
                    return worker.tell(Event::Stopped).await;
                };
                let own_site =
                    Site::of(parent, parents_turn, turn.author(), site.tools.for_child(session.id));
                let history = briefing::prepare(worker, &own_site, session, turn).await?;
                let toolbox = tools::for_child(worker, &own_site.tools, &terms).await;
                let recorded = Recorded { site: &own_site, recordings: &self.recordings };
                work::run(worker, &toolbox, history, turn.steps(), Some(recorded), Some(&site.tools)).await
            }
        }
    }
}

/// Returns the turn's span, which lies inside its goal's if it has one. Spans hold ids, and never text.
fn span_of(session: &Session, turn: &Turn) -> Span {
    let goal = turn.goal().map_or_else(Span::none, |goal| info_span!("goal", id = goal.0));
    goal.in_scope(|| info_span!("turn", id = turn.id().0, session = session.id.0))
}
