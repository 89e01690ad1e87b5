//! Dropping old tool outputs and images from what a model is sent.
//!
//! A provider's cache makes a request cheap only while it extends the last one, and a trim ends that. So Tenax waits
//! until much can be dropped, and then drops all of it at once. Each dropped thing leaves a line that says how to
//! read it again.

use tenax_core::text::tail;
use tenax_core::transcript::{Message, Reply};

/// The name of the tool that reads a dropped output or image again.
pub const REREAD: &str = "reread";

/// A trim is due when the old outputs and images have this [`weight`], which is in bytes of text.
///
/// A cache read costs a tenth or a twentieth of a write. At those rates, this is about where sending the old outputs
/// again has cost as much as writing the rest of the conversation to the cache afresh.
const DUE_AT: usize = 256_000;
/// The weight of the newest outputs and images, which stay.
const KEPT: usize = 48_000;
/// The results of this many of the newest steps stay, whatever they weigh.
const KEPT_STEPS: usize = 2;
/// A shorter output is hardly longer than the line that would replace it.
const SHORTEST_DROPPED: usize = 500;
/// The end of an output stays, since that is where a command says how it went.
const KEPT_END_BYTES: usize = 80;
/// An image costs few tokens, but providers limit how many a request has and how large it is. With these weights a
/// trim is due at 16 old images, or at 10 MB of them.
const LIGHTEST_IMAGE: usize = DUE_AT / 16;
const IMAGE_BYTES_PER_WEIGHT: usize = 40;

/// Returns whether enough of `history` can be dropped to be worth the loss of the cache.
pub fn is_due(history: &[Message]) -> bool {
    history[..first_kept(history)].iter().map(weight).sum::<usize>() >= DUE_AT
}

/// Returns the messages that a trim changes, each in its short form and with its id.
pub fn trim(history: Vec<(i64, Message)>) -> Vec<(i64, Message)> {
    let (ids, messages): (Vec<_>, Vec<_>) = history.into_iter().unzip();
    let (first_kept, mut changed) = (first_kept(&messages), Vec::new());
    for (position, (id, message)) in ids.into_iter().zip(messages).enumerate() {
        let is_dropped = position < first_kept && weight(&message) > 0;
        let short = match message {
            Message::Tool { call_id, text, .. } if is_dropped => {
                let end = tail(&text, KEPT_END_BYTES);
                Message::tool_result(
                    call_id,
                    format!("[Dropped to save room. {REREAD} {id} shows it. It ended:]\n{end}"),
                )
            }
            Message::Image(_) if is_dropped => Message::User {
                text: format!("[An image was dropped to save room. {REREAD} {id} shows it.]"),
            },
            // Its reasoning is signed together with all that came before it, and its token count is out of date.
            Message::Assistant(reply)
                if !changed.is_empty() && (reply.replay.is_some() || reply.context_tokens.is_some()) =>
            {
                Message::Assistant(Reply { replay: None, context_tokens: None, ..reply })
            }
            _ => continue,
        };
        changed.push((id, short));
    }
    changed
}

/// Returns the position from which every message stays as it is.
fn first_kept(history: &[Message]) -> usize {
    let (mut steps, mut kept) = (0, 0);
    let is_old = |message: &Message| {
        steps += usize::from(matches!(message, Message::Assistant(_)));
        kept += weight(message);
        steps >= KEPT_STEPS && kept > KEPT
    };
    history.iter().rposition(is_old).map_or(0, |last_old| last_old + 1)
}

/// Returns what dropping `message` would save, which is nothing for one that is never dropped.
fn weight(message: &Message) -> usize {
    let text = match message {
        Message::Tool { text, .. } if text.len() >= SHORTEST_DROPPED => text.len(),
        _ => 0,
    };
    let images = message.images().iter().map(|image| LIGHTEST_IMAGE.max(image.size / IMAGE_BYTES_PER_WEIGHT));
    text + images.sum::<usize>()
}

#[cfg(test)]
mod tests {
    use tenax_core::image::ImageRef;
    use tenax_core::transcript::Replay;

    use super::*;

    fn reply() -> Message {
        let replay = Some(Replay { origin: "m".into(), data: "signed".into() });
        Message::Assistant(Reply { replay, context_tokens: Some(1), ..Reply::default() })
    }

    /// Returns a history whose steps had outputs of these sizes.
    fn steps(outputs: &[&[usize]]) -> Vec<Message> {
        let result = |bytes: &usize| Message::tool_result("call", "x".repeat(*bytes));
        outputs.iter().flat_map(|step| [reply()].into_iter().chain(step.iter().map(result))).collect()
    }

    fn trimmed(mut history: Vec<Message>) -> Vec<Message> {
        for (id, short) in trim((0..).zip(history.clone()).collect()) {
            history[id as usize] = short;
        }
        history
    }

    fn long_outputs(history: &[Message]) -> usize {
        history.iter().filter(|message| weight(message) > 0).count()
    }

    #[test]
    fn trims_are_rare_and_a_second_one_changes_nothing() {
        let (mut history, mut trims) = (Vec::new(), 0);
        for _ in 0..200 {
            history.extend(steps(&[&[20_000]]));
            if is_due(&history) {
                (history, trims) = (trimmed(history), trims + 1);
                assert_eq!(long_outputs(&history), 2);
                assert_eq!(trim((0..).zip(history.clone()).collect()), []);
            }
        }
        assert_eq!(trims, 15);
    }

    #[test]
    fn the_last_two_steps_stay_whatever_they_weigh() {
        let wide = [20_000; 30];
        assert!(!is_due(&steps(&[&[20_000], &wide, &wide])));
        assert_eq!(long_outputs(&trimmed(steps(&[&wide, &wide, &[600]]))), 31);
    }

    #[test]
    fn reasoning_goes_from_the_first_change_on_and_short_outputs_stay() {
        let before = steps(&[&[100], &[300_000], &[499], &[100], &[100]]);
        let after = trimmed(before.clone());
        assert_eq!((&after[..3], &after[5]), (&before[..3], &before[5]));
        assert!(matches!(&after[3], Message::Tool { text, .. } if text.contains("reread 3 shows it")));
        assert!(after[4..].iter().step_by(2).all(|it| *it == Message::Assistant(Reply::default())));
    }

    #[test]
    fn many_small_photos_or_a_few_large_ones_make_a_trim_due() {
        for (size, due_at) in [(100_000, 19), (4_000_000, 5)] {
            let photo = Message::Image(ImageRef { media_type: "image/png".into(), key: "k".into(), size });
            let chat = |photos| vec![[reply(), photo.clone()]; photos].concat();
            assert!(!is_due(&chat(due_at - 1)) && is_due(&chat(due_at)), "{size}");
        }
    }
}
