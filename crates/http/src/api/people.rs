//! Who wants in, and who is admitted in which role.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tenax_core::author;
use tenax_gateway::{ActError, Gateway, Paired, Refusal, UNKNOWN_CODE};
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
    /// By default they are a member. The first person to be admitted anywhere is always an owner.
    #[serde(default)]
    role: Role,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Owner,
    #[default]
    Member,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Admitted {
    #[serde(flatten)]
    person: Person,
    role: Role,
    /// What they can reach, in words for people.
    reach: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewRole {
    role: Role,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct CodePath {
    code: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Member {
    pub platform: String,
    pub user_id: String,
    /// As they chose it, so it proves nothing. It is empty for somebody whom only the config lists.
    pub name: String,
    /// It is null for somebody whom only the config lists.
    pub paired_at: Option<Timestamp>,
    pub role: Role,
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
#[utoipa::path(post, path = "/api/pairing", request_body = Admission, responses((status = 200, body = Admitted), Failures))]
pub(super) async fn admit(
    State(gateway): State<Gateway>,
    Body(admission): Body<Admission>,
) -> Result<Json<Admitted>> {
    let paired = gateway.pair(&admission.code, admission.role.into()).await?;
    let Paired { platform, user_id, name, role, reach } =
        paired.ok_or_else(|| ApiError::not_found(UNKNOWN_CODE))?;
    Ok(Json(Admitted { person: Person { platform, user_id, name }, role: role.into(), reach }))
}

/// Decline a request. Its stranger is not told, and gets no new code until this one would have expired
#[utoipa::path(delete, path = "/api/pairing/{code}", params(CodePath), responses((status = 204), Failures))]
pub(super) async fn decline(
    State(gateway): State<Gateway>,
    Path(path): Path<CodePath>,
) -> Result<StatusCode> {
    let unknown = "No open request has that code. It may have expired, or been answered already.";
    gateway
        .decline(path.code)
        .await?
        .then_some(StatusCode::NO_CONTENT)
        .ok_or_else(|| ApiError::not_found(unknown))
}

/// List everybody who is admitted, by pairing or by the config
#[utoipa::path(get, path = "/api/people", responses((status = 200, body = Vec<Member>), Failures))]
pub(super) async fn list_members(State(gateway): State<Gateway>) -> Result<Json<Vec<Member>>> {
    let member = |tenax_gateway::Person { platform, user_id, role, pairing }| {
        let (name, paired_at) = pairing.unzip();
        Member { platform, user_id, name: name.unwrap_or_default(), paired_at, role: role.into() }
    };
    Ok(Json(gateway.people().await?.into_iter().map(member).collect()))
}

/// Make somebody an owner or a member. All that they began as an owner ends with that role
#[utoipa::path(put, path = "/api/people/{platform}/{user_id}", params(MemberPath), request_body = NewRole, responses((status = 204), Failures))]
pub(super) async fn set_role(
    State(gateway): State<Gateway>,
    Path(path): Path<MemberPath>,
    Body(NewRole { role }): Body<NewRole>,
) -> Result<StatusCode> {
    match gateway.set_role(path.platform.to_lowercase(), path.user_id, role.into()).await {
        Err(ActError::Refused(unknown @ Refusal::NoSuchPerson)) => Err(ApiError::not_found(unknown)),
        changed => Ok(changed.map(|()| StatusCode::NO_CONTENT)?),
    }
}

/// Undo a pairing, and end all that the person began, in groups too
#[utoipa::path(delete, path = "/api/people/{platform}/{user_id}", params(MemberPath), responses((status = 204), Failures))]
pub(super) async fn revoke(
    State(gateway): State<Gateway>,
    Path(path): Path<MemberPath>,
) -> Result<StatusCode> {
    let unknown = "Nobody with that id is paired there. Somebody in allowed_users is removed in the config.";
    let revoked = gateway.revoke(path.platform.to_lowercase(), path.user_id).await?;
    revoked.then_some(StatusCode::NO_CONTENT).ok_or_else(|| ApiError::not_found(unknown))
}

impl From<Role> for author::Role {
    fn from(role: Role) -> Self {
        if role == Role::Owner { Self::Owner } else { Self::Member }
    }
}

impl From<author::Role> for Role {
    fn from(role: author::Role) -> Self {
        if role == author::Role::Owner { Self::Owner } else { Self::Member }
    }
}
