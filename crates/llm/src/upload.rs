//! Sending a request's images without having them in memory.
//!
//! A format writes a placeholder where an image's base64 belongs. While the body is sent, each placeholder is
//! replaced by the content, part by part.

use std::io;
use std::sync::LazyLock;

use futures::stream::{self, BoxStream};
use futures::{StreamExt, future};
use reqwest::header::CONTENT_LENGTH;
use reqwest::{Body, RequestBuilder};
use tenax_core::image::ImageRef;
use tenax_core::transcript::Message;
use tokio_util::bytes::Bytes;

use crate::model::{ImageStore, Request};

/// The text on both sides of a placeholder's key. It is random, so that no message can hold it.
static MARK: LazyLock<String> = LazyLock::new(|| uuid::Uuid::new_v4().to_string());

/// Returns the text that a format writes in the place of an image's base64.
pub(crate) fn placeholder(image: &ImageRef) -> String {
    format!("{mark}{}{mark}", image.key, mark = *MARK)
}

pub(crate) fn data_url(image: &ImageRef) -> String {
    format!("data:{};base64,{}", image.media_type, placeholder(image))
}

/// A request's body, which can be sent more than once.
pub(crate) struct Upload<'a> {
    pieces: Vec<Piece<'a>>,
}

enum Piece<'a> {
    Json(Bytes),
    Image(&'a ImageRef, &'a dyn ImageStore),
}

impl<'a> Upload<'a> {
    /// Takes the `json` that a format wrote for `request`.
    pub fn new(json: String, request: Request<'a>) -> Self {
        let images: Vec<_> = request.messages.iter().flat_map(Message::images).collect();
        let Some(store) = request.images.filter(|_| !images.is_empty()) else {
            return Self { pieces: vec![Piece::Json(json.into())] };
        };
        let piece = |text: &str| match images.iter().find(|image| image.key == text) {
            Some(image) => Piece::Image(image, store),
            None => Piece::Json(text.to_owned().into()),
        };
        Self { pieces: json.split(&*MARK).map(piece).collect() }
    }

    /// Returns the size of a text that would cost as much as this request.
    pub fn billable_bytes(&self) -> usize {
        /// The length of a text that costs about as much as a photo, at four bytes a token.
        const IMAGE_EQUIVALENT: usize = 6400;
        self.length(|_| IMAGE_EQUIVALENT)
    }

    pub fn attach_to(&self, request: RequestBuilder) -> RequestBuilder {
        if let [Piece::Json(json)] = &self.pieces[..] {
            return request.body(json.clone());
        }
        let streams: Vec<_> = self.pieces.iter().map(Piece::stream).collect();
        // Some servers refuse a body whose length they are not told.
        let length = self.length(|image| image.size);
        request.header(CONTENT_LENGTH, length).body(Body::wrap_stream(stream::iter(streams).flatten()))
    }

    fn length(&self, of_image: impl Fn(&ImageRef) -> usize) -> usize {
        let length = |piece: &Piece<'_>| match piece {
            Piece::Json(json) => json.len(),
            Piece::Image(image, _) => of_image(image),
        };
        self.pieces.iter().map(length).sum()
    }
}

impl Piece<'_> {
    fn stream(&self) -> BoxStream<'static, io::Result<Bytes>> {
        match self {
            Self::Json(json) => stream::once(future::ok(json.clone())).boxed(),
            Self::Image(image, store) => store.read(image).map(|part| part.map(Bytes::from)).boxed(),
        }
    }
}
