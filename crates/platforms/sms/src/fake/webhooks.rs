//! The requests that the fake makes.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use reqwest::StatusCode;
use sha1::Sha1;
use tenax_core::file::Document;
use url::Url;

use super::media::media_sid;
use super::{ACCOUNT_SID, AUTH_TOKEN, FakeTwilio, NUMBER, Text, WEBHOOK_URL};

pub type Form<'a> = BTreeMap<&'a str, &'a str>;

impl FakeTwilio {
    /// Has a person text the bot. Its webhook has been answered, or lost, when this returns.
    pub async fn text(&self, from: &str, body: &str) {
        self.text_between(from, NUMBER, body).await;
    }

    /// Has a person text `to`, as if that were another number of the account with the same webhook.
    pub async fn text_between(&self, from: &str, to: &str, body: &str) {
        self.receive(from, to, body, Vec::new()).await;
    }

    pub(super) async fn receive(&self, from: &str, to: &str, body: &str, media: Vec<Document>) {
        self.state.send_modify(|state| {
            match body.trim().to_uppercase().as_str() {
                "STOP" => state.opted_out.insert(from.to_owned()),
                "START" => state.opted_out.remove(from),
                _ => false,
            };
            let index = state.log.len();
            state.record(from, to, body, None);
            state.log[index].media = media;
        });
        if !self.state.send_if_modified(|state| std::mem::take(&mut state.loses_webhook)) {
            self.redeliver().await;
        }
    }

    /// Posts the newest text that a person sent.
    pub async fn redeliver(&self) {
        let newest = self.state.borrow().log.iter().rfind(|text| text.status_url.is_none()).cloned();
        let text = newest.expect("somebody has written");
        let mut media = vec![("NumMedia".to_owned(), text.media.len().to_string())];
        for (index, file) in text.media.iter().enumerate() {
            let path =
                format!("2010-04-01/Accounts/{ACCOUNT_SID}/Messages/{}/Media/{}", text.sid, media_sid(index));
            media.push((format!("MediaUrl{index}"), format!("{}{path}", self.api_url)));
            media.push((format!("MediaContentType{index}"), file.media_type().to_owned()));
        }
        let mut form = text.form();
        form.extend([("Body", text.body.as_str()), ("SmsStatus", "received")]);
        form.extend(media.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        self.post(WEBHOOK_URL, AUTH_TOKEN, &form).await;
    }

    /// Tells what became of one of the bot's texts.
    pub async fn report(&self, text: &Text, status: &str, error_code: Option<&str>) {
        let mut url = text.status_url.clone().expect("the bot sent it");
        url.set_fragment(None);
        let mut form = text.form();
        form.extend([("MessageStatus", status), ("SmsStatus", status)]);
        form.extend(error_code.map(|code| ("ErrorCode", code)));
        assert_eq!(
            self.post(url.as_str(), AUTH_TOKEN, &form).await.map(|answer| answer.0),
            Some(StatusCode::OK)
        );
    }

    /// Posts `form` as if to `public_url`, signed with `token`. `None` if nobody answered.
    pub async fn post(&self, public_url: &str, token: &str, form: &Form<'_>) -> Option<(StatusCode, String)> {
        let signed: String = form.iter().flat_map(|(name, value)| [*name, *value]).collect();
        let mac = Hmac::<Sha1>::new_from_slice(token.as_bytes()).expect("any length will do");
        let signature = mac.chain_update(public_url).chain_update(signed).finalize().into_bytes();

        let base_url = self.state.borrow().base_url.clone()?;
        let mut url: Url = format!("{base_url}/webhooks/sms").parse().expect("a URL");
        url.set_query(public_url.split_once('?').map(|(_, query)| query));
        let request = tenax_net::client(&url).await.ok()?.post(url).form(form);
        let answer =
            request.header("x-twilio-signature", BASE64_STANDARD.encode(signature)).send().await.ok()?;
        Some((answer.status(), answer.text().await.ok()?))
    }
}

impl Text {
    fn form(&self) -> Form<'_> {
        Form::from([
            ("AccountSid", ACCOUNT_SID),
            ("MessageSid", &self.sid),
            ("From", &self.from),
            ("To", &self.to),
        ])
    }
}
