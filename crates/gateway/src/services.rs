//! The parts of a gateway, gathered so that they can be passed as one. Each keeps its own state.

use std::sync::Arc;

use tenax_adapter::Adapter;
use tenax_llm::{Model, Transcriber};
use tenax_store::Store;
use tenax_tools::Tools;
use tokio::sync::{Semaphore, watch};

use crate::models::Models;
use crate::outbox::Outbox;
use crate::platforms::{Callbacks, LocalChats, Platforms};
use crate::recorder::Recorder;
use crate::runtime::{
    Alarms, Clock, Current, Metrics, OpenCalls, Reloads, Scheduler, StoppedSchedules, Stopwatches, Tasks,
    Transfers,
};
use crate::settings::Settings;

const GATES_AT_ONCE: usize = 8;

/// What a gateway is made from. It runs only the chats of its platforms and its `local_chats`.
/// Whatever else is in the store is left as it is, for a gateway that has those.
pub struct Parts {
    pub store: Store,
    pub configured: Configured,
    pub local_chats: LocalChats,
    pub clock: Clock,
}

/// The parts that are made from the config, and that a reload replaces.
pub struct Configured {
    pub model: Arc<dyn Model>,
    pub judge: Arc<dyn Model>,
    pub reviewer: Arc<dyn Model>,
    /// The model of child agents. Without one they have their parent's.
    pub delegate: Option<Arc<dyn Model>>,
    pub transcriber: Option<Transcriber>,
    pub tools: Tools,
    pub adapters: Vec<Arc<dyn Adapter>>,
    /// The platforms that could not be given an adapter, each with the cause. They show as failed, so that they are missed.
    pub unusable: Vec<(&'static str, String)>,
    pub settings: Settings,
}

pub(crate) struct Services {
    pub current_settings: Current<Settings>,
    pub current_models: Current<Models>,
    pub current_tools: Current<Tools>,
    pub store: Store,
    pub recorder: Recorder,
    pub platforms: Arc<Platforms>,
    pub callbacks: Callbacks,
    pub reloads: Reloads,
    pub outbox: Outbox,
    pub clock: Clock,
    pub tasks: Tasks,
    pub scheduler: Scheduler,
    pub stopwatches: Stopwatches,
    pub open_calls: OpenCalls,
    pub alarms: Alarms,
    pub stopped_schedules: StoppedSchedules,
    pub transfers: Transfers,
    /// Each job's gate holds one of these permits while it runs.
    pub gates: Semaphore,
    pub metrics: Metrics,
    /// This channel marks each commit that gave a session a new revision.
    pub session_changes: watch::Sender<()>,
}

impl Services {
    pub fn settings(&self) -> Arc<Settings> {
        self.current_settings.get()
    }

    pub fn models(&self) -> Arc<Models> {
        self.current_models.get()
    }

    pub fn tools(&self) -> Arc<Tools> {
        self.current_tools.get()
    }
}

impl From<Parts> for Services {
    fn from(Parts { store, configured, local_chats, clock }: Parts) -> Self {
        let Configured { model, judge, reviewer, delegate, transcriber, tools, adapters, unusable, settings } =
            configured;
        let platforms = Arc::new(Platforms::new(adapters, local_chats));
        platforms.set_unusable(unusable, clock.now());
        Self {
            current_models: Current::new(Models::new(model, judge, reviewer, delegate, transcriber)),
            recorder: Recorder::new(tools.sandbox().home().join("checkpoints"), settings.checkpoint_limits),
            outbox: Outbox::new(platforms.clone(), clock.clone()),
            tasks: Tasks::default(),
            scheduler: Scheduler::new(settings.max_concurrent_turns),
            stopwatches: Stopwatches::new(clock.clone()),
            open_calls: OpenCalls::default(),
            alarms: Alarms::default(),
            stopped_schedules: StoppedSchedules::default(),
            transfers: Transfers::new(clock.clone()),
            gates: Semaphore::new(GATES_AT_ONCE),
            metrics: Metrics::default(),
            session_changes: watch::Sender::default(),
            callbacks: Callbacks::default(),
            reloads: Reloads::default(),
            current_settings: Current::new(settings),
            current_tools: Current::new(tools),
            store,
            platforms,
            clock,
        }
    }
}
