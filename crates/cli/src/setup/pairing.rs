//! Letting the owner in. Everyone who writes is given a code of their own, and only the one that is
//! typed here counts, so it does not matter who writes first.

use anyhow::{Context, Result};
use tenax_adapter::Guide;

use super::dialogue::{ask, confirm, is_interactive, list, say};
use super::host::Host;
use crate::pair;

pub async fn admit_owner(host: &Host, guide: &Guide, mut directions: Vec<String>) -> Result<()> {
    let (last_step, label, help) = match guide.owner {
        Some(_) => {
            ("Send it `!help`.", "Press Enter once it has answered", "If it answers with a code, type that")
        }
        None => ("It answers with a pairing code.", "Pairing code", "Enter if the bot knows you already"),
    };
    directions.push(last_step.to_owned());
    list(&directions);
    loop {
        let answer = match guide.owner {
            Some(_) => ask(label, Some(help))?.unwrap_or_default(),
            None => ask(label, Some(help))?.context("no pairing code was given, so nobody was let in")?,
        };
        // The bot's message has the code at the end of a command, which people paste whole.
        match (answer.split_whitespace().last(), guide.owner) {
            (Some(code), _) => match host.pair(code).await {
                Ok(paired) => {
                    pair::announce(paired);
                    return Ok(());
                }
                Err(error) if is_interactive() => say(error),
                Err(error) => return Err(error),
            },
            (None, Some(owner)) => {
                println!("You are let in by {}. If no answer came, check your id there.", owner.variable);
                return Ok(());
            }
            (None, None) if confirm("Does the bot answer your `!help` with its commands?", false)? => {
                println!("Nobody new was paired.");
                return Ok(());
            }
            (None, None) => {}
        }
    }
}
