//! Telling chats and their models of the background processes that a restart has ended.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures::FutureExt;
use tenax_agent::prompt;
use tenax_core::ids::{ChatKey, SessionId};
use tenax_core::wait::Awaited;
use tenax_store::Result;
use tenax_tools::ProcessRecord;

use crate::outbox::Outgoing;
use crate::services::Services;
use crate::session::effects::tell_model;
use crate::session::{SessionTx, at_session};

/// Reports each lost process once. Only those of the chats that `is_meant` picks are touched.
pub(super) async fn report(services: &Arc<Services>, is_meant: impl Fn(&ChatKey) -> bool) -> Result<()> {
    let mut by_session = BTreeMap::<SessionId, Vec<ProcessRecord>>::new();
    for record in services.tools().lost_processes() {
        by_session.entry(record.session).or_default().push(record);
    }
    for (id, records) in by_session {
        match services.store.records().session(id).await?.map(|listed| listed.session) {
            Some(session) if !is_meant(&session.chat) => continue,
            Some(session) if session.damage.is_none() => {
                let lost = records.clone();
                at_session(services, id, |tx| tell(tx, lost).boxed()).await?;
            }
            _ => {}
        }
        for record in records {
            record.remove().await;
        }
    }
    Ok(())
}

async fn tell(tx: &mut SessionTx<'_>, lost: Vec<ProcessRecord>) -> Result<()> {
    // A goal that waits for a process hears of its loss when it wakes.
    let awaited = tx.session().wait().map(|wait| &wait.awaited);
    let others = lost
        .iter()
        .filter(|it| !matches!(awaited, Some(Awaited::Process { id }) if id.eq_ignore_ascii_case(&it.id)));
    let list = others.map(|it| format!("{}: {}", it.id, it.command)).collect::<Vec<_>>().join("\n");
    if list.is_empty() {
        return Ok(());
    }
    let news =
        Outgoing::warning(format!("Tenax was restarted, which ended these background processes:\n{list}"));
    tx.say(news.silent(true).essential()).await?;
    tell_model(tx, prompt::lost_processes(&list)).await
}
