//! What the gateway's tasks share.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tenax_core::file::LARGEST_FILE;
use tenax_core::ids::ChatKey;
use tenax_core::session::Session;
use tenax_core::terms::{Outlet, Terms};
use tenax_core::tool::ToolSpec;
use tenax_llm::{Model, Transcriber};
use tenax_store::Store;
use tenax_tools::Tools;
use tokio::sync::{Semaphore, watch};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::alarms::Alarms;
use crate::full_disk::Told;
use crate::outbox::{Couriers, Feeds};
use crate::platform::Platform;
use crate::scheduler::Scheduler;
use crate::{Clock, Health, LocalChats, Parts, Settings, Totals, turn};

const MOST_SIBLINGS: usize = 100;
const FILES_AT_ONCE: usize = 4;
const TYPING_SIGNS_AT_ONCE: usize = 8;

pub(crate) struct Hub {
    pub store: Store,
    pub model: Arc<dyn Model>,
    /// Those that `/model` has named. They are kept for what they learn of their provider.
    siblings: Mutex<HashMap<String, Arc<dyn Model>>>,
    pub judge: Arc<dyn Model>,
    pub transcriber: Option<Transcriber>,
    pub tools: Tools,
    pub settings: Settings,
    pub clock: Clock,
    pub platforms: HashMap<&'static str, Arc<Platform>>,
    /// Those that have no adapter, since their settings can't work.
    pub unusable_platforms: Mutex<Vec<Health>>,
    local_chats: LocalChats,
    /// The webhook routes that a goal can wait for.
    pub signal_sources: Vec<String>,
    /// The spec of the `goal` tool, which lists those routes.
    pub goal_tool_spec: ToolSpec,

    pub scheduler: Scheduler,
    pub alarms: Alarms,
    pub couriers: Couriers,
    pub feeds: Feeds,
    pub told_of_full_disk: Told,
    /// A file is in memory only under one of these permits.
    pub transfers: Semaphore,
    /// Or of these, so that a slow transcription holds up no other file.
    pub recordings: Semaphore,
    /// Otherwise a thousand chats that wait would each open a connection to say so.
    pub typing_signs: Semaphore,
    pub totals: Mutex<Totals>,
    /// Marks each change of a platform's connection.
    pub health_changes: watch::Sender<()>,
    /// Marks each commit that gave a session a new revision.
    pub session_changes: watch::Sender<()>,

    pub tasks: TaskTracker,
    /// Asks every task to finish.
    pub stopping: CancellationToken,
    /// Drops the tasks that have not.
    pub halted: CancellationToken,
}

impl Hub {
    pub fn new(parts: Parts) -> Self {
        let Parts { store, model, judge, transcriber, tools, adapters, local_chats, settings, clock } = parts;
        let signal_sources: Vec<_> = adapters.iter().flat_map(|adapter| adapter.signal_sources()).collect();
        let goal_tool_spec = turn::goal_tool_spec(&signal_sources);
        let platforms =
            adapters.into_iter().map(|adapter| (adapter.platform(), Arc::new(Platform::new(adapter))));
        Self {
            scheduler: Scheduler::new(settings.max_concurrent_turns),
            alarms: Alarms::default(),
            couriers: Couriers::default(),
            feeds: Feeds::default(),
            told_of_full_disk: Told::default(),
            siblings: Mutex::default(),
            transfers: Semaphore::new(FILES_AT_ONCE),
            recordings: Semaphore::new(FILES_AT_ONCE),
            typing_signs: Semaphore::new(TYPING_SIGNS_AT_ONCE),
            totals: Mutex::default(),
            session_changes: watch::Sender::default(),
            health_changes: watch::Sender::default(),
            platforms: platforms.collect(),
            unusable_platforms: Mutex::default(),
            store,
            model,
            judge,
            transcriber,
            tools,
            settings,
            clock,
            local_chats,
            signal_sources,
            goal_tool_spec,
            tasks: TaskTracker::new(),
            stopping: CancellationToken::new(),
            halted: CancellationToken::new(),
        }
    }

    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        // Unboxed, each layer around it would keep room for a copy.
        self.tasks.spawn(self.halted.clone().run_until_cancelled_owned(Box::pin(task)));
    }

    /// For a task that has nothing to finish.
    pub fn spawn_until_stop(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(self.stopping.clone().run_until_cancelled_owned(Box::pin(task)));
    }

    pub fn model_of(&self, session: &Session) -> Arc<dyn Model> {
        let Some(name) = &session.model else { return self.model.clone() };
        let mut siblings = self.siblings.lock();
        if siblings.len() > MOST_SIBLINGS {
            siblings.clear();
        }
        siblings.entry(name.clone()).or_insert_with(|| self.model.sibling(name)).clone()
    }

    pub fn platform_of(&self, chat: &ChatKey) -> Option<&Arc<Platform>> {
        self.platforms.get(chat.platform())
    }

    pub fn serves(&self, chat: &ChatKey) -> bool {
        self.platform_of(chat).is_some() || (self.local_chats)(chat).is_some()
    }

    /// In bytes. `None` if the chat can't be sent files.
    pub fn largest_file(&self, chat: &ChatKey, terms: &Terms) -> Option<usize> {
        let chat = match &terms.outlet {
            Outlet::Here => chat,
            Outlet::Relay(to) => to,
            Outlet::Nowhere => return None,
        };
        let Some(platform) = self.platform_of(chat) else { return Some(LARGEST_FILE) };
        Some(platform.adapter.files()?.largest_sent()?.min(LARGEST_FILE))
    }

    pub fn terms(&self, chat: &ChatKey) -> Terms {
        match self.platform_of(chat) {
            Some(platform) => platform.adapter.terms(chat.address()),
            None => (self.local_chats)(chat).unwrap_or_default(),
        }
    }
}
