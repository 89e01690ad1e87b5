//! Connecting a business number, and trying its access token.

use tenax_adapter::{Guide, Question, Verified};

use crate::WhatsApp;
use crate::failure::Failure;

pub const GUIDE: Guide = Guide {
    steps: &[
        "Read https://www.whatsapp.com/legal/business-solution-terms: Meta bars general-purpose assistants.",
        "Give Tenax a public https address that leads to /webhooks/whatsapp on its HTTP port.",
        "At https://developers.facebook.com/apps, create an app for WhatsApp. API Setup shows the Phone number \
         ID; add your own phone there under To. App settings, Basic shows the App secret.",
        "At https://business.facebook.com/settings, add a system user with full control of the app and the \
         account. Generate its token, with whatsapp_business_messaging and whatsapp_business_management.",
    ],
    questions: &[
        Question::plain("Phone number ID", "phone_number_id", "WHATSAPP_CLOUD_PHONE_NUMBER_ID"),
        Question::secret("App secret", "app_secret", "WHATSAPP_CLOUD_APP_SECRET"),
        Question::secret("Access token", "access_token", "WHATSAPP_CLOUD_ACCESS_TOKEN"),
        Question::secret(
            "Verify token (a password that you make up)",
            "verify_token",
            "WHATSAPP_CLOUD_VERIFY_TOKEN",
        ),
    ],
    owner: None,
};

/// Tries the access token. The app secret and the verify token are put to the test only when Meta calls.
pub(crate) async fn verify(whatsapp: &WhatsApp) -> Result<Verified, Failure> {
    let account = whatsapp.api.own_number().await?;
    let directions = vec![
        "In the app's Configuration, enter your address as the Callback URL, and your verify token. Press \
         Verify and save, and subscribe to the field `messages`."
            .to_owned(),
        format!("From your phone, write to {account}."),
    ];
    Ok(Verified { account, directions, warnings: Vec::new() })
}
