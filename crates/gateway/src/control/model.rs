//! `/model` and `/reasoning`: choosing what a session thinks with.

use std::sync::Arc;

use tenax_core::effort::Effort;
use tenax_core::text::nearest;

use crate::outbox::Outgoing;
use crate::refusal::Refusal;
use crate::services::Services;
use crate::session::{SessionTx, follow_up};

pub(super) fn choose(tx: &mut SessionTx<'_>, name: String) -> Result<Outgoing, Refusal> {
    let models = tx.services().models();
    let configured = models.main().name();
    if name.is_empty() {
        let model = tx.session().model.as_deref().unwrap_or(configured);
        let how = "\nTo switch this session to another at the same provider, send /model and its name.";
        return Ok(Outgoing::info(format!("Model: {model}")).with_hint(how).urgent());
    }
    tx.ensure_idle("switch models")?;
    tx.set_model(Some(name).filter(|name| name != configured && !name.eq_ignore_ascii_case("default")));
    let Some(name) = tx.session().model.clone() else {
        return Ok(Outgoing::info(format!("This session now uses {configured}.")));
    };
    let answer = Outgoing::info(format!("This session now uses {name}."));
    follow_up(tx, |services| warning_unless_listed(services, name));
    Ok(answer.with_hint(format!(" /model default goes back to {configured}.")))
}

/// Warns of a name that the server does not list. The name stays chosen, since servers leave out aliases.
async fn warning_unless_listed(services: Arc<Services>, name: String) -> Option<Outgoing> {
    let listed = services.models().main().listed_models().await?;
    // OpenRouter takes suffixes such as `:nitro` that it does not list.
    let is_listed = |it: &String| *it == name || (name.contains('/') && name.split(':').next() == Some(it));
    let nearest =
        nearest(&name, listed.iter().map(String::as_str)).filter(|_| !listed.iter().any(is_listed))?;
    Some(Outgoing::warning(format!(
        "The server does not list {name}, so the next turn may fail. Did you mean {nearest}?"
    )))
}

pub(super) fn choose_effort(tx: &mut SessionTx<'_>, effort: Option<Effort>) -> Result<Outgoing, Refusal> {
    tx.ensure_idle("change the level of reasoning")?;
    tx.set_effort(effort);
    Ok(Outgoing::info(format!("Reasoning in this session: {}.", level(tx))))
}

pub(super) fn show_effort(tx: &SessionTx<'_>) -> Outgoing {
    let levels = Effort::ALL.map(Effort::name).join(", ");
    let how = format!("\nTo change it for this session, send /reasoning and one of {levels} or default.");
    Outgoing::info(format!("Reasoning: {}", level(tx))).with_hint(how).urgent()
}

fn level(tx: &SessionTx<'_>) -> &'static str {
    let session = tx.session();
    session.effort.or(tx.services().models().of(session).effort()).map_or("the model's default", Effort::name)
}
