//! The content of the images that messages refer to.
//!
//! It is written and read in parts, so that a photo neither holds up the writer nor has to be in memory whole.

use jiff::Timestamp;
use tenax_core::ids::SessionId;
use tenax_core::image::Image;

use crate::query::{execute, fetch};
use crate::{Result, Store, Tx};

const PART_BYTES: usize = 128 << 10;

/// A piece of an image's base64.
pub struct Part {
    key: String,
    number: u64,
    base64: String,
}

/// Cuts `image` into the parts to store under `key`.
pub fn split<'a>(image: &'a Image, key: &'a str) -> impl Iterator<Item = Part> + Send {
    let mut rest = image.base64.as_str();
    (0..).map_while(move |number| {
        let base64;
        (base64, rest) = rest.split_at(rest.floor_char_boundary(PART_BYTES));
        (!base64.is_empty()).then(|| Part { key: key.to_owned(), number, base64: base64.to_owned() })
    })
}

/// Stores a part. All of an image's parts must be stored before a message refers to it.
pub async fn put(tx: &mut Tx, session: SessionId, part: &Part, now: Timestamp) -> Result<()> {
    let id = tx.next_id();
    execute!(
        tx,
        "INSERT INTO image_parts (id, session_id, key, part, created_at, base64) VALUES ($1, $2, $3, $4, $5, $6)
         ON CONFLICT (session_id, key, part) DO UPDATE SET created_at = excluded.created_at",
        id,
        session,
        part.key.as_str(),
        part.number,
        now,
        part.base64.as_str(),
    );
    Ok(())
}

/// Returns the base64 of an image's part. Parts are numbered from 0.
pub async fn get(store: &Store, session: SessionId, key: &str, number: u64) -> Result<Option<String>> {
    let mut rows: Vec<(String,)> = fetch!(
        store,
        "SELECT base64 FROM image_parts WHERE session_id = $1 AND key = $2 AND part = $3",
        session,
        key,
        number
    );
    Ok(rows.pop().map(|(base64,)| base64))
}
