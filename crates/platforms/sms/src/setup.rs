//! Connecting a Twilio number, and trying the account's credentials.

use tenax_adapter::{Guide, OwnerQuestion, Question, Verified};

use crate::Sms;
use crate::failure::Failure;

pub const GUIDE: Guide = Guide {
    steps: &[
        "Give Tenax a public https address that leads to /webhooks/sms on its HTTP port.",
        "At https://console.twilio.com, buy a number for SMS. Account Info shows the SID and the Auth Token.",
        "In the number's Messaging Configuration, set `A message comes in` to your address, with HTTP POST.",
        "To text phones in the US, register the number. On a trial account, verify your own phone.",
    ],
    questions: &[
        Question::plain("Account SID (AC…)", "account_sid", "TWILIO_ACCOUNT_SID"),
        Question::secret("Auth Token", "auth_token", "TWILIO_AUTH_TOKEN"),
        Question::plain("The Twilio number (+15550100000)", "phone_number", "TWILIO_PHONE_NUMBER"),
        Question::plain("The address that Twilio calls (https://…)", "webhook_url", "SMS_WEBHOOK_URL"),
    ],
    // Each answer is billed, so strangers get no code.
    owner: Some(OwnerQuestion { label: "Your own number (+15550100001)", variable: "SMS_ALLOWED_USERS" }),
};

pub(crate) async fn verify(sms: &Sms) -> Result<Verified, Failure> {
    sms.api.check_credentials(&sms.number).await?;
    let account = sms.number.to_string();
    let directions = vec![format!("On your phone, begin a text to {account}.")];
    Ok(Verified { account, directions, warnings: Vec::new() })
}
