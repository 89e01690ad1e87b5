//! Files that people send, and that are sent to them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The size of the largest file that is taken or sent. A platform's own limit may be lower.
pub const LARGEST_FILE: usize = 50 << 20;
/// The size of the largest image that a model is shown, in base64. It is Anthropic's limit, which is the lowest.
pub const LARGEST_IMAGE: usize = 5 << 20;
const LONGEST_NAME: usize = 100;

/// A file that came with a message. It is fetched only when that message has its turn.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attachment {
    /// As its sender chose it.
    pub name: String,
    /// If the platform tells.
    pub size: Option<u64>,
    /// A recording that stands for a typed message, and so is transcribed.
    pub is_voice: bool,
    pub source: Source,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// Whatever the adapter needs to fetch it, even after a restart.
    Platform(String),
    /// It is in the working folder already.
    Path(String),
}

impl Attachment {
    /// Describes a file that a platform holds. One without a name, such as a photo, is named after its media type.
    pub fn on_platform(handle: impl Into<String>, name: Option<&str>, media_type: Option<&str>) -> Self {
        let name =
            name.filter(|name| !name.trim().is_empty()).map_or_else(|| name_for(media_type), str::to_owned);
        Self { name, size: None, is_voice: false, source: Source::Platform(handle.into()) }
    }

    pub fn at_path(path: String) -> Self {
        let is_voice = mime_guess::from_path(&path).first_raw().is_some_and(|it| it.starts_with("audio/"));
        Self { name: safe_name(&path), size: None, is_voice, source: Source::Path(path) }
    }
}

fn name_for(media_type: Option<&str>) -> String {
    let essence =
        media_type.and_then(|text| text.split(';').next()).unwrap_or_default().trim().to_lowercase();
    let (kind, subtype) = essence.split_once('/').unwrap_or_default();
    let known = mime_guess::get_mime_extensions_str(&essence).unwrap_or_default();
    let usual = [subtype, "mp3", "m4a", "txt"].into_iter().find(|usual| known.contains(usual));
    let stem = if ["audio", "image", "video"].contains(&kind) { kind } else { "file" };
    format!("{stem}.{}", usual.or(known.first().copied()).unwrap_or("bin"))
}

#[derive(Clone, PartialEq, Eq)]
pub struct Document {
    pub name: String,
    pub content: Vec<u8>,
}

impl Document {
    /// Guesses the media type from the file's name.
    pub fn media_type(&self) -> &'static str {
        mime_guess::from_path(&self.name).first_raw().unwrap_or("application/octet-stream")
    }

    /// Gives an image the extension of its format, if it lacks that. Most platforms go by the name.
    pub fn named_for_content(mut self) -> Self {
        if let Some(format) = image_format(&self.content)
            && self.media_type().strip_prefix("image/") != Some(format)
        {
            self.name = format!("{}.{format}", self.name);
        }
        self
    }
}

/// Tells from the start of a file which image it is, among those that models and chat apps show. The
/// format's name is both its extension and its media subtype.
pub fn image_format(content: &[u8]) -> Option<&'static str> {
    match content {
        [0xff, 0xd8, 0xff, ..] => Some("jpeg"),
        [0x89, b'P', b'N', b'G', ..] => Some("png"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("webp"),
        _ => None,
    }
}

/// Returns an image's width and height in pixels, as its header gives them.
pub fn image_size(content: &[u8]) -> Option<(usize, usize)> {
    imagesize::blob_size(content).ok().map(|size| (size.width, size.height))
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} bytes)", self.name, self.content.len())
    }
}

/// Returns `name` as one part of a path, not hidden, with nothing in it that a shell, a header or markup would act
/// on.
pub fn safe_name(name: &str) -> String {
    let last_part = name.rsplit(['/', '\\']).next().unwrap_or_default();
    let plain = last_part.replace(|c: char| !c.is_alphanumeric() && !".-".contains(c), "_");
    match crate::text::tail(&plain, LONGEST_NAME).trim_start_matches(['.', '-']) {
        "" => "file".to_owned(),
        name => name.to_owned(),
    }
}

/// Writes a limit in megabytes, as platforms state theirs.
pub fn megabytes(bytes: usize) -> String {
    format!("{} MB", if bytes.is_multiple_of(1 << 20) { bytes >> 20 } else { bytes / 1_000_000 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_safe_name_keeps_its_words_and_its_extension() {
        let long = format!("{}.tar.gz", "é".repeat(300));
        assert!(safe_name(&long).len() <= LONGEST_NAME && safe_name(&long).ends_with("é.tar.gz"));
        for (given, safe) in [
            ("Bericht März 報告.pdf", "Bericht_März_報告.pdf"),
            ("../../.env", "env"),
            (r"C:\Users\a\-rf", "rf"),
            ("$(id)\n\"x\u{202e}.sh", "__id___x_.sh"),
            ("..", "file"),
        ] {
            assert_eq!(safe_name(given), safe);
        }
    }

    #[test]
    fn an_image_is_named_for_its_content() {
        for (given, content, name) in [
            ("chart", &b"\x89PNG"[..], "chart.png"),
            ("shot.png", b"\xff\xd8\xff", "shot.png.jpeg"),
            ("Photo.JPG", b"\xff\xd8\xff", "Photo.JPG"),
            ("notes", b"GIF8 is how they begin", "notes"),
        ] {
            assert_eq!(
                Document { name: given.into(), content: content.into() }.named_for_content().name,
                name
            );
        }
    }

    #[test]
    fn a_nameless_file_is_named_for_its_type() {
        for (media_type, name) in [
            (Some("image/jpeg"), "image.jpeg"),
            (Some("audio/ogg; codecs=opus"), "audio.ogg"),
            (Some("Audio/MPEG"), "audio.mp3"),
            (Some("text/plain"), "file.txt"),
            (None, "file.bin"),
        ] {
            assert_eq!(Attachment::on_platform("", Some(" "), media_type).name, name);
        }
    }
}
