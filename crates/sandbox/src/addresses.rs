//! The addresses of proxies and mirrors, as they stand in variables and settings files.

use std::ops::Range;

use crate::service::Service;

/// An address within a longer text.
struct Address<'a> {
    scheme: &'a str,
    /// The place of `user:password@` in the text. It is empty if there is no login.
    login: Range<usize>,
    host_and_port: &'a str,
}

/// Returns `text` without the `user:password@` of any address in it.
pub fn without_passwords(text: &str) -> String {
    let mut stripped = text.to_owned();
    addresses(text).into_iter().rev().for_each(|address| stripped.replace_range(address.login, ""));
    stripped
}

/// Lists the services that the addresses in `text` name.
pub fn services(text: &str) -> Vec<Service> {
    let service = |Address { scheme, host_and_port, .. }: Address| {
        let usual_port = match scheme {
            "https" => 443,
            "http" => 80,
            _ => 1080,
        };
        let with_port = host_and_port.parse().ok().filter(|it: &Service| it.host.is_some());
        with_port.or_else(|| format!("{host_and_port}:{usual_port}").parse().ok())
    };
    addresses(text).into_iter().filter_map(service).collect()
}

/// Finds the URLs in `text`, and the words such as `user:password@proxy:3128`, which have no scheme.
fn addresses(text: &str) -> Vec<Address<'_>> {
    let mut found = Vec::new();
    let mut offset = 0;
    for word in text.split(|it: char| it.is_ascii_whitespace() || it == '"') {
        let mut starts: Vec<_> = word.match_indices("://").map(|(at, mark)| at + mark.len()).collect();
        if starts.is_empty() && word.contains(':') {
            let before_colon = word.split(':').next().unwrap_or_default();
            starts.push(before_colon.rfind(['=', '\'']).map_or(0, |at| at + 1));
        }
        for start in starts {
            let authority = word[start..].split('/').next().unwrap_or_default();
            let login = authority.rfind('@').map_or(0, |at| at + 1);
            let before = word[..start].trim_end_matches("://");
            found.push(Address {
                scheme: before.rsplit(|it: char| !it.is_ascii_alphanumeric()).next().unwrap_or_default(),
                login: offset + start..offset + start + login,
                host_and_port: authority[login..].split([',', '|', '\'']).next().unwrap_or_default(),
            });
        }
        offset += word.len() + 1;
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_logins_are_taken_out() {
        for (text, stripped) in [
            ("http://me:p@ss@proxy:3128", "http://proxy:3128"),
            ("me:pass@proxy:3128", "proxy:3128"),
            ("proxy=me:pass@proxy:3128", "proxy=proxy:3128"),
            ("é = \"sparse+https://token@a/x\"\nhttps://b:c@d/", "é = \"sparse+https://a/x\"\nhttps://d/"),
            ("https://a:b@c,https://d:e@f|direct", "https://c,https://f|direct"),
            ("@scope:registry=https://a/@scope/", "@scope:registry=https://a/@scope/"),
        ] {
            assert_eq!(without_passwords(text), stripped);
        }
    }

    #[test]
    fn every_address_names_its_service() {
        let found = services("index = 'sparse+https://me:x@a/b' http://[::1]:81,http://c localhost:3128");
        let found: Vec<_> = found.iter().map(Service::to_string).collect();
        assert_eq!(found, ["a:443", "[::1]:81", "c:80", "localhost:3128"]);
    }
}
