//! `/api/…`. The router and the OpenAPI document are made from the same list of handlers.

mod changes;
mod chat_event;
mod control;
mod events;
mod files;
mod goals;
mod history;
mod installation;
mod line;
mod new_goal;
mod paging;
mod people;
mod reading;
mod receipt;
mod schedules;
mod session;
mod sign_in;
mod usage;

use tenax_gateway::Gateway;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub use self::changes::{ChangedTurn, Diff, Rollback};
pub use self::chat_event::ChatEvent;
pub(crate) use self::control::MAX_FILES;
pub use self::control::{Receipt, Typed};
pub(crate) use self::goals::find_goal;
pub use self::installation::{Platform, PlatformError, Reloaded, Status};
pub use self::paging::Paged;
pub use self::people::Member;
pub use self::session::{Goal, GoalState, Session};
pub(crate) use self::sign_in::sign_ins;
pub use self::sign_in::{SignIn, SignInLink};
use crate::error::Failure;

pub(crate) const PLATFORM: &str = tenax_core::ids::API;

#[derive(OpenApi)]
#[openapi(
    info(title = "Tenax", description = "Sessions and their goals, on every platform."),
    security(("token" = [])),
    components(schemas(Failure, ChatEvent, reading::Standing))
)]
struct Document;

pub(crate) fn routes() -> OpenApiRouter<Gateway> {
    let mut document = Document::openapi();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("token", bearer);
    OpenApiRouter::with_openapi(document)
        .routes(routes!(reading::list_sessions, control::create_session))
        .routes(routes!(reading::get_session, control::delete_session))
        .routes(routes!(history::get_history, control::send_to_session))
        .routes(routes!(reading::get_goal, control::set_goal, control::clear_goal))
        .routes(routes!(control::resume_session))
        .routes(routes!(history::get_goal_log))
        .routes(routes!(goals::list_goals))
        .routes(routes!(goals::get_kept_goal))
        .routes(routes!(goals::get_goal_history))
        .routes(routes!(changes::set_folder))
        .routes(routes!(changes::list_changes))
        .routes(routes!(changes::get_diff))
        .routes(routes!(changes::get_goal_diff))
        .routes(routes!(changes::roll_back))
        .routes(routes!(control::pause_goal))
        .routes(routes!(control::resume_goal))
        .routes(routes!(control::stop))
        .routes(routes!(control::answer_approval))
        .routes(routes!(reading::get_current_session))
        .routes(routes!(control::send_to_chat))
        .routes(routes!(line::list_chat_goals, line::queue_goal, line::clear_line))
        .routes(routes!(line::remove_numbered_goal))
        .routes(routes!(line::resume_numbered_goal))
        .routes(routes!(line::move_numbered_goal))
        .routes(routes!(files::upload_to_session))
        .routes(routes!(files::upload_to_chat))
        .routes(routes!(files::download))
        .routes(routes!(schedules::list_jobs))
        .routes(routes!(schedules::remove_job))
        .routes(routes!(events::follow_chat))
        .routes(routes!(events::follow_sessions))
        .routes(routes!(usage::get_usage))
        .routes(routes!(installation::get_status))
        .routes(routes!(installation::reload))
        .routes(routes!(installation::list_platforms))
        .routes(routes!(people::list_applicants, people::admit))
        .routes(routes!(people::list_members))
        .routes(routes!(people::decline))
        .routes(routes!(people::set_role, people::revoke))
        .routes(routes!(installation::list_failed_sends))
        .routes(routes!(sign_in::create_sign_in_link))
        .routes(routes!(sign_in::list_sign_ins, sign_in::end_all_sign_ins))
        .routes(routes!(sign_in::end_sign_in))
}
