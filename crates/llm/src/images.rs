//! Leaving out the images that a model has refused.
//! Few providers say which models can see, so images are sent until they are refused.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};

use parking_lot::Mutex;
use tenax_core::transcript::{Image, Message};

use crate::failure::{Cause, Failure};

/// The length of a text that costs about as much as a photo, at four bytes a token.
const IMAGE_EQUIVALENT_BYTES: usize = 6400;
const MAX_REMEMBERED: usize = 1024;
const IMAGE_PLACEHOLDER: &str =
    "[An image was here, but this model could not take it. Say so if it matters.]";

/// The hashes of the images that one model has refused. They are kept singly, so that a damaged one does not
/// keep others from being sent.
#[derive(Default)]
pub(crate) struct RefusedImages(Mutex<VecDeque<u64>>);

impl RefusedImages {
    /// Returns `messages` with a note in the place of each refused image.
    pub fn remove_from<'a>(&self, messages: &'a [Message]) -> Cow<'a, [Message]> {
        let refused = self.0.lock();
        let is_refused = |message: &Message| {
            !refused.is_empty() && image(message).is_some_and(|it| refused.contains(&fingerprint(it)))
        };
        if !messages.iter().any(is_refused) {
            return Cow::Borrowed(messages);
        }
        messages
            .iter()
            .map(
                |it| {
                    if is_refused(it) { Message::User { text: IMAGE_PLACEHOLDER.into() } } else { it.clone() }
                },
            )
            .collect()
    }

    /// Returns whether `failure` may have been caused by images in `messages`, and if so remembers to leave
    /// them out.
    pub fn learn_from(&self, failure: &Failure, messages: &[Message]) -> bool {
        let detail = failure.detail.to_lowercase();
        let names_them = ["image", "vision", "multimodal"].iter().any(|word| detail.contains(word));
        let marks: Vec<_> = messages.iter().filter_map(image).map(fingerprint).collect();
        if marks.is_empty()
            || marks.len() > MAX_REMEMBERED
            || !(names_them || failure.cause == Cause::Rejected)
        {
            return false;
        }
        let mut refused = self.0.lock();
        marks.into_iter().for_each(|mark| refused.push_front(mark));
        refused.truncate(2 * MAX_REMEMBERED);
        true
    }
}

/// Returns the size of a text that would cost as much as this request.
pub(crate) fn billable_bytes(body: &[u8], messages: &[Message]) -> usize {
    let images = messages.iter().filter_map(image);
    images.fold(body.len(), |bytes, image| bytes.saturating_sub(image.base64.len()) + IMAGE_EQUIVALENT_BYTES)
}

fn image(message: &Message) -> Option<&Image> {
    if let Message::Image(image) = message { Some(image) } else { None }
}

fn fingerprint(image: &Image) -> u64 {
    let mut hasher = DefaultHasher::new();
    image.base64.hash(&mut hasher);
    hasher.finish()
}
