//! Recording a folder before and after one call. A failure to do so never fails the call.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures::FutureExt;
use parking_lot::Mutex;
use tenax_checkpoint::{Error, Protected, Scope, SnapshotId};
use tenax_core::author::Author;
use tenax_core::folder::Folder;
use tenax_core::goal::Goal;
use tenax_core::ids::{GoalId, SessionId, TurnId};
use tenax_core::session::Session;
use tenax_core::turn::{Stage, Turn};
use tenax_store::{Result, checkpoints};
use tenax_tools::Tools;

use super::baseline::{self, Baseline};
use super::journal::{self, Call, Kind, Row};
use super::{deletion, pruning};
use crate::outbox::Outgoing;
use crate::recorder::{Writer, overlap};
use crate::services::Services;
use crate::session::{SessionTx, at_session};

/// A turn's folder, with the goal whose changes are made there.
#[derive(Clone)]
pub struct Site {
    pub session: SessionId,
    pub turn: TurnId,
    author: Author,
    pub tools: Tools,
    /// The session's unfinished goal, if it works in this folder.
    pub goal: Option<GoalId>,
    /// The same goal if it works here, or in a folder around or within this one.
    pub affected_goal: Option<GoalId>,
    pub protected: Vec<String>,
    /// The globs that are compared wherever they are: the protected ones, and the files that the goal names.
    pub watched: Vec<String>,
    goal_turn: u32,
}

/// A call whose folder has been recorded before it. Dropping it has the folder recorded again, even
/// when the call was stopped, as soon as its processes are gone.
pub struct Recording {
    services: Arc<Services>,
    site: Site,
    row: Row,
    writer: Option<Writer>,
    /// The tools of the other calls that have joined it.
    joined: Mutex<Vec<Tools>>,
}

impl Site {
    pub fn of(session: &Session, turn: &Turn, author: &Author, tools: Tools) -> Self {
        let name = |folder: Option<&Folder>| folder.map(|it| it.name.clone()).unwrap_or_default();
        let works_here = |goal: &&Goal| match author.principal() == goal.author().principal() {
            true => name(goal.folder()) == name(session.working_folder()),
            false => goal.folder().is_some_and(|its| Path::new(&its.path) == tools.folder()),
        };
        let goal = session.unfinished_goal().filter(works_here);
        // The turn is counted when the agent has replied, which is before its checks.
        let is_counted = !matches!(turn.stage(), Stage::Work(_));
        let paying = goal.filter(|_| turn.goal().is_some());
        let overlaps =
            |goal: &&Goal| goal.folder().is_some_and(|its| overlap(Path::new(&its.path), tools.folder()));
        let protected = goal.map(|goal| goal.criteria().protected.clone()).unwrap_or_default();
        let named = goal.map(|goal| goal.criteria().named_files()).unwrap_or_default();
        Self {
            affected_goal: goal.or(session.unfinished_goal().filter(overlaps)).map(Goal::id),
            watched: [protected.clone(), named].concat(),
            session: session.id,
            turn: turn.id(),
            author: author.clone(),
            tools,
            goal: goal.map(Goal::id),
            protected,
            goal_turn: paying.map_or(0, |goal| goal.total().turns + u32::from(!is_counted)),
        }
    }

    pub fn folder(&self) -> PathBuf {
        self.tools.folder().to_owned()
    }
}

impl Recording {
    /// Records the folder. If that fails, the chat is told that there is no way back, and this gives `None`.
    pub async fn begin(services: &Arc<Services>, site: &Site) -> Result<Option<Self>> {
        for row in journal::left_open(services, site.session).await? {
            journal::close(services, &row, || true).await?.ok();
        }
        let id = services.store.next_id();
        let writer = services.recorder.begin_writing(id, site.session, site.tools.folder());
        let Start { rules_from, before } = match snapshot_before(services, site).await? {
            Ok(start) => start,
            Err(cause) => return report_failure(services, site, cause).await.map(|()| None),
        };
        let body = Call {
            kind: Kind::Tool,
            author: site.author.clone(),
            folder: site.folder(),
            rules_from,
            watched: site.watched.clone(),
            goal_turn: site.goal_turn,
            before,
            after: None,
            is_shared: others_have_processes(services, site),
            paths: Vec::new(),
            commits: Vec::new(),
        };
        let row = Row {
            id,
            session: site.session,
            turn: site.turn,
            goal: site.affected_goal,
            at: services.clock.now(),
            body,
        };
        Ok(Some(Self {
            services: services.clone(),
            site: site.clone(),
            row,
            writer: Some(writer),
            joined: Mutex::default(),
        }))
    }

    /// Makes the recording last until the commands of another call, which runs at `site`, are gone too.
    pub fn include_commands_of(&self, site: &Site) {
        self.joined.lock().push(site.tools.clone());
    }

    /// Returns the row that [`open`] must store before the call runs.
    pub fn row(&self) -> Row {
        self.row.clone()
    }

    /// Returns whether all that the `globs` match is a cache, or can be brought back.
    pub async fn can_undo_deleting(&self, globs: Vec<PathBuf>) -> bool {
        let (folder, snapshot) = (self.site.folder(), self.row.body.before);
        let checked =
            self.services.recorder.run(move |it| deletion::can_be_undone(it, snapshot, &folder, &globs));
        checked.await.unwrap_or(false)
    }

    /// Records the folder after the call, and waits until that is stored.
    pub async fn finish(self) {
        let (services, session) = (self.services.clone(), self.site.session);
        drop(self);
        services.recorder.wait_for_writers(session).await;
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        let (services, site, row, writer) =
            (self.services.clone(), self.site.clone(), self.row.clone(), self.writer.take());
        let joined = std::mem::take(self.joined.get_mut());
        self.services.tasks.spawn(async move {
            // The task owns `writer`, so whoever waits for the session's writers waits for this.
            for tools in joined.iter().chain([&site.tools]) {
                tools.sandbox().wait_for_commands().await;
            }
            let is_shared = || writer.as_ref().is_some_and(Writer::is_shared) || others_have_processes(&services, &site);
            let stored = match journal::close_and_follow(&services, row, is_shared).await {
                Ok(Err(cause)) => report_failure(&services, &site, cause).await,
                closed => closed.map(drop),
            };
            if let Err(error) = stored {
                tracing::warn!(session = %site.session, "a checkpoint stays open until the next one: {error}");
            }
        });
    }
}

/// Stores a [`Recording`]'s row, in the step that lets its call run.
pub async fn open(tx: &mut SessionTx<'_>, row: &Row) -> Result<()> {
    tx.set_unrecorded(None);
    checkpoints::open(tx.db().0, row).await
}

fn others_have_processes(services: &Services, site: &Site) -> bool {
    services
        .tools()
        .sessions_with_processes_in(site.tools.folder())
        .iter()
        .any(|session| *session != site.session)
}

/// The snapshot from before a call, and the one whose ignore rules it follows.
struct Start {
    rules_from: SnapshotId,
    before: SnapshotId,
}

/// Takes the snapshot before a call. A goal's first one becomes its baseline.
async fn snapshot_before(services: &Arc<Services>, site: &Site) -> Result<Result<Start, Error>> {
    let mut baseline = baseline::load(services, site.goal).await?;
    let recorded = match record(services, site, baseline.snapshot).await {
        Err(Error::StoreFull { .. }) => {
            pruning::make_room(services).await?;
            record(services, site, baseline.snapshot).await
        }
        Err(cause @ Error::Missing) => {
            (baseline.snapshot, baseline.unrecorded) = (None, Some(cause.to_string()));
            record(services, site, None).await
        }
        recorded => recorded,
    };
    let rules_from = baseline.snapshot;
    if let (Ok(first), None) = (&recorded, rules_from) {
        baseline::save(services, site, Baseline { snapshot: Some(*first), ..baseline }).await?;
    }
    Ok(recorded.map(|before| Start { rules_from: rules_from.unwrap_or(before), before }))
}

async fn record(
    services: &Services,
    site: &Site,
    rules_from: Option<SnapshotId>,
) -> Result<SnapshotId, Error> {
    let (folder, sandbox, watched) = (site.folder(), site.tools.sandbox().clone(), site.watched.clone());
    let recorded = services.recorder.run(move |checkpoints| {
        // If this fails, so does the record, which names the folder.
        sandbox.create_workspace().ok();
        checkpoints.record(&folder, &Scope { rules_from, protected: Protected::new(&watched)? })
    });
    recorded.await
}

/// Notes the gap for the goal's receipt, and tells the chat once.
async fn report_failure(services: &Arc<Services>, site: &Site, cause: Error) -> Result<()> {
    let baseline = baseline::load(services, site.goal).await?;
    if baseline.unrecorded.is_none() {
        baseline::save(services, site, Baseline { unrecorded: Some(cause.to_string()), ..baseline }).await?;
    }
    let folder = site.folder().display().to_string();
    let told = at_session(services, site.session, |tx| {
        async move {
            if tx.session().unrecorded.as_ref() == Some(&folder) {
                return Ok(());
            }
            let news =
                format!("There is no way back from changes in {folder}, which can't be recorded: {cause}.");
            tx.set_unrecorded(Some(folder));
            tx.say(Outgoing::warning(news).silent(true).essential()).await
        }
        .boxed()
    });
    told.await
}
