//! Leaving out the images that a model has refused.
//!
//! Few providers say which models can see, or how many images they take. So images are sent until a request is
//! refused, and then the older half is left out, again and again, until one is answered.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};

use parking_lot::Mutex;
use tenax_core::transcript::Message;

use crate::cause::Cause;
use crate::failure::Failure;

const MAX_REMEMBERED: usize = 2048;
const IMAGE_PLACEHOLDER: &str =
    "[An image was here, but this model could not take it. Say so if it matters.]";

/// The hash of an image and of its position in the history, so that an image that is sent again is tried again.
type Fingerprint = u64;

/// The images that one model is no longer sent, because it refused a request with them and answered without
/// them.
#[derive(Default)]
pub(crate) struct RefusedImages(Mutex<VecDeque<Fingerprint>>);

impl RefusedImages {
    /// Returns `messages` with a note in the place of each refused image, and of each of the `suspects`.
    pub fn remove_from<'a>(&self, messages: &'a [Message], suspects: &[Fingerprint]) -> Cow<'a, [Message]> {
        let (refused, mut kept) = (self.0.lock(), Cow::Borrowed(messages));
        if refused.is_empty() && suspects.is_empty() {
            return kept;
        }
        // From the back, so that a removal moves no image that is still to come.
        for (position, index, fingerprint) in fingerprints(messages).rev() {
            if refused.contains(&fingerprint) || suspects.contains(&fingerprint) {
                leave_out(&mut kept.to_mut()[position], index);
            }
        }
        kept
    }

    /// Leaves out `suspects` from now on, since a request without them was answered.
    pub fn remember(&self, suspects: &[Fingerprint]) {
        let mut refused = self.0.lock();
        suspects.iter().for_each(|suspect| refused.push_front(*suspect));
        refused.truncate(MAX_REMEMBERED);
    }
}

fn leave_out(message: &mut Message, index: usize) {
    if let Message::Tool { text, images, .. } = message {
        images.remove(index);
        *text = format!("{text}\n{IMAGE_PLACEHOLDER}");
    } else {
        *message = Message::User { text: IMAGE_PLACEHOLDER.into() };
    }
}

/// Returns the images in `messages` to leave out of the next attempt, or none if they can't have caused
/// `failure`. The images that came since the reply before the newest image are left out only when no older
/// ones remain.
pub(crate) fn suspects(failure: &Failure, messages: &[Message]) -> Vec<Fingerprint> {
    if !may_be_about_images(failure) {
        return Vec::new();
    }
    let from_newest = messages.iter().rev().skip_while(|message| message.images().is_empty());
    let newest =
        from_newest.take_while(|it| !matches!(it, Message::Assistant(_))).flat_map(Message::images).count();
    let mut all: Vec<_> = fingerprints(messages).map(|(.., fingerprint)| fingerprint).collect();
    let kept = if newest < all.len() { newest.max(all.len() / 2) } else { all.len() / 2 };
    all.truncate(all.len() - kept);
    all
}

fn may_be_about_images(failure: &Failure) -> bool {
    let detail = failure.detail.to_lowercase();
    let names_them = ["image", "vision", "multimodal"].iter().any(|word| detail.contains(word));
    match failure.cause {
        Cause::Rejected => true,
        Cause::NotFound | Cause::Overflow => names_them,
        // Local servers refuse with a 500. Any other status of this kind is an outage.
        Cause::Unavailable => names_them && matches!(failure.status, None | Some(500)),
        _ => false,
    }
}

/// Lists each image's position in the history, its index in its message, and its fingerprint.
///
/// The index is no part of the fingerprint, because it changes when an earlier image is left out.
fn fingerprints(messages: &[Message]) -> impl DoubleEndedIterator<Item = (usize, usize, Fingerprint)> {
    messages.iter().enumerate().flat_map(|(position, message)| {
        message.images().iter().enumerate().map(move |(index, image)| {
            let mut hasher = DefaultHasher::new();
            (position, &image.key).hash(&mut hasher);
            (position, index, hasher.finish())
        })
    })
}
