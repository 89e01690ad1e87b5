//! Images that a model is shown.
//!
//! A photo is a thousand times as large as a message, so the history holds only an [`ImageRef`]. The content is
//! stored apart, and is read again only while a request is being sent.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use crate::file::{LARGEST_IMAGE, image_format};

/// The most bytes of images in one message. It is well within what providers allow a whole request.
const BYTES_PER_MESSAGE: usize = 15 << 20;

/// An image with its content.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    pub media_type: String,
    pub base64: String,
}

/// A reference to an image whose content is stored with its session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageRef {
    pub media_type: String,
    /// The name under which the content is stored.
    pub key: String,
    /// The length of the content in base64.
    pub size: usize,
}

impl Image {
    /// Encodes an image, if it is in a format that models take. Providers go by the content, not the name.
    pub fn of(content: &[u8]) -> Option<Self> {
        let format = image_format(content)?;
        Some(Self { media_type: format!("image/{format}"), base64: BASE64_STANDARD.encode(content) })
    }

    /// Returns whether providers take it in a message that has `other_bytes` of images already.
    pub fn fits_beside(&self, other_bytes: usize) -> bool {
        self.base64.len() <= LARGEST_IMAGE && self.base64.len() + other_bytes <= BYTES_PER_MESSAGE
    }

    /// Returns its reference, whose key is a hash of the content.
    pub fn reference(&self) -> ImageRef {
        let key = blake3::hash(self.base64.as_bytes()).to_string();
        ImageRef { media_type: self.media_type.clone(), key, size: self.base64.len() }
    }
}
