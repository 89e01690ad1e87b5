//! `/share`: giving a chat's members a folder of the owners'.

use tenax_core::author::Role;
use tenax_core::command::ListEdit;
use tenax_core::goal::numbered;
use tenax_core::text::unquoted;
use tenax_core::turn::Event;

use crate::folder;
use crate::refusal::{Outcome, Refusal};
use crate::session::SessionTx;
use crate::session::effects::tell_turn;

const MOST_SHARED: usize = 50;

/// Shows or edits the chat's shared folders, and returns the answer.
pub async fn edit(tx: &mut SessionTx<'_>, edit: ListEdit) -> Outcome<String> {
    let shared = tx.session().folders.shared.clone();
    let taken_back = match edit {
        ListEdit::Show | ListEdit::Clear if shared.is_empty() => {
            return Ok("No folder is shared with this chat. An owner gives one with /share <folder>.".into());
        }
        ListEdit::Show => {
            return Ok(format!("This chat's members can read and change:\n{}", numbered(&shared)));
        }
        _ if !tx.author().is_owner() => {
            return Err(Refusal::OwnersOnly("share a folder, or take one back").into());
        }
        ListEdit::Add(typed) => return Ok(add(tx, unquoted(&typed))?),
        ListEdit::Clear => &shared[..],
        ListEdit::Remove(number) => shared.get(number.wrapping_sub(1)..number).ok_or(Refusal::NoSuchShare)?,
    };
    tx.folders_mut().unshare(taken_back);
    // What runs already has its rights until it ends.
    if tx.session().turn.as_ref().is_some_and(|turn| turn.author().role == Role::Member) {
        tell_turn(tx, Event::Stopped).await?;
    }
    let id = tx.session().id;
    tx.after_commit(move |services| {
        services.tools().stop_those_processes(|session, author| session == id && author.role == Role::Member);
    });
    Ok(format!(
        "No longer shared: {}\nAny turn or process of a member's here was ended.",
        taken_back.join(", ")
    ))
}

fn add(tx: &mut SessionTx<'_>, typed: &str) -> Result<String, Refusal> {
    let path = folder::find(tx, Some(typed))?.path;
    let shared = &mut tx.folders_mut().shared;
    if !shared.contains(&path) {
        if shared.len() >= MOST_SHARED {
            return Err(Refusal::TooManyShares(MOST_SHARED));
        }
        shared.push(path.clone());
    }
    let name = path.rsplit('/').next().unwrap_or_default();
    Ok(format!(
        "This chat's members can now read and change all in {path}, and steer any goal there. What they put there, or add to your goal there, may \
         later run with your rights. They work in it after /cd {name}. /share lists it, and /share clear takes it back."
    ))
}
