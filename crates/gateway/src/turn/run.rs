//! One piece of a session's work: its turn's present stage, as far as that goes.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures::FutureExt;
use tenax_core::ids::SessionId;
use tenax_core::session::Session;
use tenax_core::tool::ToolSpec;
use tenax_core::turn::{Event, Stage, Turn};
use tenax_store::{StoreError, history};
use tracing::{Instrument, Span, info_span};

use super::claim::claim;
use super::worker::{Halt, Worker};
use super::{compact, receive, tools, verdict, work};
use crate::services::Services;
use crate::session::at_session;
use crate::session::effects::tell_turn;

/// What all workers share.
pub struct Runner {
    services: Arc<Services>,
    /// The spec of the `goal` tool, which depends on this gateway's webhook routes.
    goal_tool: ToolSpec,
}

impl Runner {
    pub fn new(services: Arc<Services>) -> Self {
        Self { goal_tool: tools::goal_tool_spec(services.platforms.signal_sources()), services }
    }

    /// Claims the session's next piece of work, and does it.
    ///
    /// The future may be dropped at any point. Whatever it had recorded stands, and the next claim
    /// goes on from there.
    pub async fn run(&self, id: SessionId, is_retry: bool) -> Result<(), StoreError> {
        if is_retry {
            // It is a write, so no model is called while nothing can be stored.
            let restarted = Event::Restarted("The database failed");
            at_session(&self.services, id, |tx| tell_turn(tx, restarted).boxed()).await?;
        }
        let Some(session) = at_session(&self.services, id, |tx| claim(tx).boxed()).await? else {
            return Ok(());
        };
        let Some(turn) = &session.turn else { return Ok(()) };
        let worker = Worker::new(&self.services, &session, turn.id());
        let done = async {
            match AssertUnwindSafe(self.run_stage(&worker, &session, turn)).catch_unwind().await {
                Ok(done) => done,
                Err(_) => {
                    worker
                        .tell(Event::Failed(
                            "Tenax hit a bug in this turn; please report it with the log".into(),
                        ))
                        .await
                }
            }
        };
        match worker.timed(done).instrument(span_of(&session, turn)).await {
            Ok(()) | Err(Halt::NotOurs) => Ok(()),
            Err(Halt::Store(error)) => Err(error),
        }
    }

    async fn run_stage(&self, worker: &Worker<'_>, session: &Session, turn: &Turn) -> Result<(), Halt> {
        let terms = self.services.platforms.terms(&session.chat);
        let tools = self.services.tools.for_session(session.id, &terms.folder);
        match (turn.stage(), session.active_goal(), tools) {
            (Stage::Compact, ..) => {
                compact::run(worker, history::context(&self.services.store, session.id).await?).await
            }
            (Stage::Judge { .. } | Stage::Check { .. }, None, _) => worker.tell(Event::JudgingOver).await,
            (Stage::Judge { reply }, Some(goal), _) => verdict::judge(worker, goal, reply).await,
            (_, _, Err(error)) => worker.tell(Event::Failed(error.to_string())).await,
            (Stage::Check { verdict, .. }, Some(goal), Ok(tools)) => {
                verdict::check(worker, &tools, goal, verdict).await
            }
            (Stage::Receive(prompt), _, Ok(tools)) => receive::run(worker, &tools, prompt.clone()).await,
            (Stage::Work(_), _, Ok(tools)) => {
                tracing::info!(steps = turn.steps(), "the agent is at work");
                let history = work::briefed_history(worker, &tools).await?;
                let toolbox = tools::toolbox(worker, &tools, &terms, &self.goal_tool).await;
                work::run(worker, &toolbox, history, turn.steps()).await
            }
        }
    }
}

/// Returns the turn's span, which lies inside its goal's if it has one. Spans hold ids, and never text.
fn span_of(session: &Session, turn: &Turn) -> Span {
    let goal = turn.goal().map_or_else(Span::none, |goal| info_span!("goal", id = goal.0));
    goal.in_scope(|| info_span!("turn", id = turn.id().0, session = session.id.0))
}
