//! Who wants in, and who has been paired.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tenax_gateway::{Gateway, Paired, UNKNOWN_CODE};
use utoipa::{IntoParams, ToSchema};

use crate::error::{ApiError, Failures, Result};
use crate::extract::{Body, Path};

#[derive(Serialize, ToSchema)]
pub(super) struct Person {
    platform: String,
    user_id: String,
    /// As they chose it, so it proves nothing.
    name: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Applicant {
    #[serde(flatten)]
    person: Person,
    code: String,
    expires_at: Timestamp,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Admission {
    code: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Member {
    pub platform: String,
    pub user_id: String,
    /// As they chose it, so it proves nothing.
    pub name: String,
    pub paired_at: Timestamp,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct MemberPath {
    platform: String,
    user_id: String,
}

/// List the strangers who hold a pairing code: at most 20 on each platform
#[utoipa::path(get, path = "/api/pairing", responses((status = 200, body = Vec<Applicant>), Failures))]
pub(super) async fn list_applicants(State(gateway): State<Gateway>) -> Result<Json<Vec<Applicant>>> {
    let applicant = |tenax_gateway::Applicant { code, platform, user_id, name, expires_at }| Applicant {
        person: Person { platform, user_id, name },
        code,
        expires_at,
    };
    Ok(Json(gateway.overview().applicants(gateway.now()).await?.into_iter().map(applicant).collect()))
}

/// Let in the person who holds a code
#[utoipa::path(post, path = "/api/pairing", request_body = Admission, responses((status = 200, body = Person), Failures))]
pub(super) async fn admit(
    State(gateway): State<Gateway>,
    Body(admission): Body<Admission>,
) -> Result<Json<Person>> {
    let paired = gateway.pair(&admission.code).await?;
    let Paired { platform, user_id, name } = paired.ok_or_else(|| ApiError::not_found(UNKNOWN_CODE))?;
    Ok(Json(Person { platform, user_id, name }))
}

/// List the people who have been paired, which leaves out those in allowed_users
#[utoipa::path(get, path = "/api/people", responses((status = 200, body = Vec<Member>), Failures))]
pub(super) async fn list_members(State(gateway): State<Gateway>) -> Result<Json<Vec<Member>>> {
    let member = |tenax_gateway::Member { platform, user_id, name, paired_at }| Member {
        platform,
        user_id,
        name,
        paired_at,
    };
    Ok(Json(gateway.overview().members().await?.into_iter().map(member).collect()))
}

/// Undo a pairing, and stop what runs in that person's private chat
#[utoipa::path(delete, path = "/api/people/{platform}/{user_id}", params(MemberPath), responses((status = 204), Failures))]
pub(super) async fn revoke(
    State(gateway): State<Gateway>,
    Path(path): Path<MemberPath>,
) -> Result<StatusCode> {
    let unknown = "Nobody with that id is paired there. Somebody in allowed_users is removed in the config.";
    let revoked = gateway.revoke(path.platform.to_lowercase(), path.user_id).await?;
    revoked.then_some(StatusCode::NO_CONTENT).ok_or_else(|| ApiError::not_found(unknown))
}
