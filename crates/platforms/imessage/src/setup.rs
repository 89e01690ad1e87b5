//! Connecting a BlueBubbles server, and trying its password.

use tenax_adapter::{Guide, Question, Verified};

use crate::IMessage;
use crate::failure::Failure;
use crate::intake::Identity;

pub const GUIDE: Guide = Guide {
    steps: &[
        "On a Mac, sign in to Messages with an Apple Account made for the bot. Don't use your own: all who \
         write to you would get a pairing code in your name.",
        "Install the server from https://bluebubbles.app there, grant it Full Disk Access, and choose a password.",
    ],
    questions: &[
        Question::plain("The server's address (http://localhost:1234)", "api_url", "BLUEBUBBLES_SERVER_URL"),
        Question::secret("Its password", "password", "BLUEBUBBLES_PASSWORD"),
    ],
    owner: None,
};

pub(crate) async fn verify(imessage: &IMessage) -> Result<Verified, Failure> {
    let me: Identity = imessage.api.get(&["server", "info"]).await?;
    let account = me.address().unwrap_or_else(|| "the Mac's account".to_owned());
    let directions = vec![
        format!("From your phone, write to {account}."),
        "If the Mac asks whether BlueBubbles may control Messages, allow it.".to_owned(),
    ];
    Ok(Verified { account, directions, warnings: Vec::new() })
}
