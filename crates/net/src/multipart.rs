//! Reading `multipart/form-data`, for the fakes of services that take uploads.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    pub name: String,
    pub file_name: Option<String>,
    pub content_type: Option<String>,
    pub content: Vec<u8>,
}

/// Parses a multipart form, and returns its complete parts. A body that is not such a form has none.
pub fn parts(content_type: &str, body: &[u8]) -> Vec<Part> {
    let Some(boundary) = parameter(content_type, "boundary") else { return Vec::new() };
    let delimiter = format!("\r\n--{boundary}");
    let mut rest = split(body, &delimiter.as_bytes()[2..]).map_or(&[][..], |(_, rest)| rest);
    std::iter::from_fn(|| {
        let (part, after) = split(rest, delimiter.as_bytes())?;
        rest = after;
        read_part(part)
    })
    .collect()
}

fn read_part(part: &[u8]) -> Option<Part> {
    let (head, content) = split(part, b"\r\n\r\n")?;
    let head = String::from_utf8_lossy(head);
    let header = |wanted: &str| {
        let mut headers = head.lines().filter_map(|line| line.split_once(':'));
        headers.find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim())
    };
    let disposition = header("content-disposition")?;
    Some(Part {
        name: parameter(disposition, "name")?,
        file_name: parameter(disposition, "filename"),
        content_type: header("content-type").map(str::to_owned),
        content: content.to_vec(),
    })
}

fn parameter(header: &str, name: &str) -> Option<String> {
    let value = header.split(';').find_map(|it| it.trim().strip_prefix(name)?.strip_prefix('='))?;
    Some(value.trim_matches('"').to_owned())
}

fn split<'a>(bytes: &'a [u8], at: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let start = (0..bytes.len()).find(|&i| bytes[i] == at[0] && bytes[i..].starts_with(at))?;
    Some((&bytes[..start], &bytes[start + at.len()..]))
}
