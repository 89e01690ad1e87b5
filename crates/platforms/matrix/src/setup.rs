//! Connecting an account, and trying its password or token.

use tenax_adapter::{Guide, OwnerQuestion, Question, Verified};

use crate::config::Credential;
use crate::failure::Failure;
use crate::login::Login;
use crate::{Matrix, device};

pub const GUIDE: Guide = Guide {
    steps: &[
        "Make the bot an account with a password, as at https://app.element.io in a private window.",
        "In its settings, under Encryption, set up recovery and copy the key.",
        "Under Help & About, note the homeserver's address.",
    ],
    questions: &[
        Question::plain("Homeserver (https://…)", "homeserver", "MATRIX_HOMESERVER"),
        Question::plain("The bot's id (@bot:example.org)", "user_id", "MATRIX_USER_ID"),
        Question::secret("Its password", "password", "MATRIX_PASSWORD"),
        Question::secret("Its recovery key, if it has one", "recovery_key", "MATRIX_RECOVERY_KEY").optional(),
    ],
    // The bot declines a stranger's invitation, so there is no room in which to give a code.
    owner: Some(OwnerQuestion { label: "Your own id (@you:example.org)", variable: "MATRIX_ALLOWED_USERS" }),
};

/// Signs in as a start would, but keeps no new device and never opens the store of keys.
pub(crate) async fn verify(matrix: &Matrix) -> Result<Verified, Failure> {
    let Matrix { account, timeout, .. } = matrix;
    let http = tenax_net::client(&account.homeserver).await?;
    let login = Login { http, homeserver: &account.homeserver, timeout: *timeout };
    let saved = device::saved(matrix)?;
    let device = login.device(&account.credential, saved.as_ref()).await?;
    let user = &device.user_id;
    let account = match account.credential {
        Credential::Token { .. } => user.to_string(),
        Credential::Password { .. } if saved.as_ref() == Some(&device) => {
            format!("{user}, by its saved device, which needs no password")
        }
        Credential::Password { .. } => login.sign_out(&device).await.map(|()| user.to_string())?,
    };
    let directions = vec![format!("Signed in as yourself, start a chat with {user}.")];
    Ok(Verified { account, directions, warnings: Vec::new() })
}
