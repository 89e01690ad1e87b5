//! `X-Twilio-Signature`: an HMAC of the address that Twilio called, and of the form that it posted.

use std::collections::BTreeSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use sha1::Sha1;
use url::{Position, Url};

/// A form's fields, in the order in which they are signed.
pub(crate) type Fields = BTreeSet<(String, String)>;

/// Returns whether a signature is right. Twilio signs an address with its port or without, whichever way it
/// was given.
pub(crate) fn is_valid(signature: &str, token: &str, url: &Url, fields: &Fields) -> bool {
    let (Ok(signature), Ok(mac)) =
        (BASE64_STANDARD.decode(signature), Hmac::<Sha1>::new_from_slice(token.as_bytes()))
    else {
        return false;
    };
    let (host, rest) =
        (&url[Position::BeforeHost..Position::AfterHost], &url[Position::BeforePath..Position::AfterQuery]);
    let port = url.port_or_known_default().map(|port| format!(":{port}")).unwrap_or_default();
    ["", &port].into_iter().any(|port| {
        let mut mac = mac.clone().chain_update(format!("{}://{host}{port}{rest}", url.scheme()));
        for (name, value) in fields {
            mac = mac.chain_update(name).chain_update(value);
        }
        mac.verify_slice(&signature).is_ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn accepts(signature: &str, token: &str, url: &str, form: &str) -> bool {
        let fields = url::form_urlencoded::parse(form.as_bytes()).into_owned().collect();
        is_valid(signature, token, &url.parse().unwrap(), &fields)
    }

    /// The vectors are those of Twilio's own libraries.
    #[test]
    fn the_published_vectors_pass_and_nothing_near_them() {
        let (signature, url) =
            ("RSOYDt4T1cUTdK1PDd93/VVr8B8=", "https://mycompany.com/myapp.php?foo=1&bar=2");
        let form = "Digits=1234&CallSid=CA1234567890ABCDE&From=%2B14158675309&To=%2B18005551212&Caller=%2B14158675309";
        assert!(accepts(signature, "12345", url, form));
        assert!(accepts(signature, "12345", "https://mycompany.com:1234/myapp.php?foo=1&bar=2#rc=5", form));
        assert!(accepts("kvajT1Ptam85bY51eRf/AJRuM3w=", "12345", url, form), "signed with :443");
        let repeats = "Sid=CA123&SidAccount=AC123&Digits=5678&Digits=1234&Digits=1234";
        assert!(accepts("IK+Dwps556ElfBT0I3Rgjkr1wJU=", "12345", url, repeats));

        assert!(!accepts(signature, "12346", url, form));
        assert!(!accepts(signature, "12345", &url.replace("https", "http"), form));
        assert!(!accepts(signature, "12345", url, &form.replace("1234&", "1235&")));
        assert!(!accepts("", "12345", url, form));
    }
}
