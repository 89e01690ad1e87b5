//! Who the bot is, what its application allows, and its slash commands.

use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serenity::all::{
    ApplicationFlags, ApplicationId, CommandOptionType, CreateBotAuthParameters, CreateCommand,
    CreateCommandOption, GatewayIntents, InstallationContext, InteractionContext, Permissions, Scope, UserId,
};
use tenax_core::command::{COMMANDS, Spec};
use tracing::{info, warn};

use crate::api::Api;
use crate::failure::Failure;
use crate::route::Route;
use crate::wire::User;

pub(crate) const ALLOW_CONTENT: &str = "at https://discord.com/developers/applications choose the \
    application and Bot, turn on Message Content Intent, save, and reload Tenax";

/// The option that holds a slash command's argument.
pub(crate) const TEXT_OPTION: &str = "text";
/// The further options of `/goal` and `/next`, with their descriptions. Each is named after the label that it stands for.
const GOAL_OPTIONS: [(&str, &str); 2] = [
    ("check", "A command that must succeed before the goal is done, such as: cargo test"),
    ("budget", "What the goal may spend, such as: 40 turns, 2M tokens, $5, 3h"),
];

const PERMISSIONS: Permissions = Permissions::VIEW_CHANNEL
    .union(Permissions::SEND_MESSAGES)
    .union(Permissions::SEND_MESSAGES_IN_THREADS)
    .union(Permissions::ATTACH_FILES)
    .union(Permissions::READ_MESSAGE_HISTORY);

pub(crate) struct Bot {
    pub user: UserId,
    pub name: String,
    pub application: ApplicationId,
    /// The intents that the bot may ask for. Asking for more would have Discord close the connection.
    pub intents: GatewayIntents,
    /// The application's settings that stand in the way, each with its cure.
    pub warnings: Vec<String>,
}

#[derive(Deserialize)]
struct Application {
    id: ApplicationId,
    #[serde(default)]
    flags: ApplicationFlags,
    interactions_endpoint_url: Option<String>,
}

impl Bot {
    /// Logs the invite link, and whatever in the application's settings stands in the way.
    pub async fn look_up_and_log(api: &Api) -> Result<Self, Failure> {
        let bot = Self::look_up(api).await?;
        info!("to add the Discord bot {} to a server, open {}", bot.name, bot.invite_link());
        bot.warnings.iter().for_each(|warning| warn!("{warning}"));
        Ok(bot)
    }

    pub async fn look_up(api: &Api) -> Result<Self, Failure> {
        let user: User = api.get(Route::CurrentUser, &[]).await?;
        let application: Application = api.get(Route::CurrentApplication, &[]).await?;
        let mut warnings = Vec::new();
        let mut intents =
            GatewayIntents::GUILDS | GatewayIntents::GUILD_MESSAGES | GatewayIntents::DIRECT_MESSAGES;
        let content =
            ApplicationFlags::GATEWAY_MESSAGE_CONTENT | ApplicationFlags::GATEWAY_MESSAGE_CONTENT_LIMITED;
        if application.flags.intersects(content) {
            intents |= GatewayIntents::MESSAGE_CONTENT;
        } else {
            warnings.push(format!(
                "the Discord bot lacks the Message Content intent, so in servers it hears only slash \
                 commands and messages that ping it; for `!` commands and other replies, {ALLOW_CONTENT}"
            ));
        }
        if application.interactions_endpoint_url.is_some_and(|url| !url.is_empty()) {
            warnings.push(
                "Discord sends this bot's slash commands and button presses to another program; at \
                 https://discord.com/developers/applications choose the application and General \
                 Information, and empty Interactions Endpoint URL"
                    .to_owned(),
            );
        }
        Ok(Self {
            user: user.id,
            name: user.name().to_owned(),
            application: application.id,
            intents,
            warnings,
        })
    }

    pub fn invite_link(&self) -> String {
        CreateBotAuthParameters::new()
            .client_id(self.application)
            .scopes(&[Scope::Bot, Scope::ApplicationsCommands])
            .permissions(PERMISSIONS)
            .build()
    }

    /// Replaces all of the application's commands. Only new names count toward Discord's daily limit.
    pub async fn register_commands(&self, api: &Api) -> Result<(), Failure> {
        let menu: Vec<_> = COMMANDS.iter().map(slash_command).collect();
        let route = Route::Commands { application_id: self.application };
        api.submit::<IgnoredAny>(Method::PUT, route, &menu).await.map(drop)
    }
}

fn slash_command(spec: &Spec) -> CreateCommand {
    let command = CreateCommand::new(spec.name)
        .description(spec.summary)
        // Only where the bot itself is, as answers are ordinary messages.
        .integration_types(vec![InstallationContext::Guild])
        .contexts(vec![InteractionContext::Guild, InteractionContext::BotDm]);
    if spec.arguments.is_empty() {
        return command;
    }
    let option = |name, description| CreateCommandOption::new(CommandOptionType::String, name, description);
    let text = option(TEXT_OPTION, spec.arguments).required(!spec.arguments.starts_with('['));
    let labelled = GOAL_OPTIONS.into_iter().filter(|_| ["goal", "next"].contains(&spec.name));
    labelled.fold(command.add_option(text), |command, (name, description)| {
        command.add_option(option(name, description))
    })
}
