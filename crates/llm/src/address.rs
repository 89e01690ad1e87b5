//! Base URLs, as people type and paste them.

use url::Url;

use crate::provider::Provider;

/// Parses a base URL, and drops a trailing slash or a pasted `/chat/completions`.
pub(crate) fn parse(text: &str) -> Option<Url> {
    let mut url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions").to_owned();
    url.set_path(&path);
    Some(url)
}

pub(crate) fn same(one: &str, other: &str) -> bool {
    parse(one) == parse(other)
}

/// Appends `path`, which starts with a slash, to `base`. A query is kept, since some gateways need theirs.
pub(crate) fn join(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(&format!("{}{path}", base.path().trim_end_matches('/')));
    url
}

/// Returns the provider whose own server `url` is on.
pub(crate) fn owner(url: &Url) -> Option<Provider> {
    Provider::ALL
        .into_iter()
        .find(|provider| default(*provider).is_some_and(|own| own.origin() == url.origin()))
}

/// Completes `url` with the rest of the provider's usual path, such as the `/v1` that is easily left out.
pub(crate) fn completed(mut url: Url, provider: Provider) -> Url {
    // On another server, such as a proxy, any path that is given is meant as it stands.
    let is_cut_short = |usual: &Url| {
        url.path() == "/" || (usual.origin() == url.origin() && usual.path().starts_with(url.path()))
    };
    if let Some(usual) = default(provider).filter(is_cut_short) {
        url.set_path(usual.path());
    }
    url
}

pub(crate) fn default(provider: Provider) -> Option<Url> {
    provider.default_base_url().and_then(parse)
}
