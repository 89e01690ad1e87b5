//! Who wants in, who is admitted in which role, and what each has spent today.

use askama::Template;
use axum::extract::State;
use tenax_core::author::Role;
use tenax_core::ids::PersonId;
use tenax_gateway::{Applicant, Gateway, Person};

use super::bar::Bars;
use super::figures::When;
use super::page::{Rendered, encoded, render};

#[derive(Template)]
#[template(path = "people.html")]
struct PeoplePage {
    applicants: Vec<Applicant>,
    /// The day of whoever uses the terminal, the API or the dashboard.
    own_day: Bars,
    admitted: Vec<Admitted>,
    /// The webhook routes that have spent something today, by name.
    routes: Vec<(String, Bars)>,
}

struct Admitted {
    person: Person,
    name: String,
    /// The API's address for them.
    address: String,
    paired: Option<When>,
    day: Bars,
}

pub(super) async fn show(State(gateway): State<Gateway>) -> Rendered {
    let (now, limits) = (gateway.now(), gateway.daily_limits());
    let spending = gateway.overview().spending_on(gateway.timezone().to_datetime(now).date()).await?;
    let day = |person: &PersonId, role| {
        Bars::of_day(spending.get(person).copied().unwrap_or_default(), limits.of(role))
    };
    let admitted = |person: Person| Admitted {
        name: name_of(&person),
        address: format!("/api/people/{}/{}", encoded(&person.platform), encoded(&person.user_id)),
        paired: person.pairing.as_ref().map(|(_, at)| When(*at)),
        day: day(&PersonId::new(&person.platform, &person.user_id), person.role),
        person,
    };
    let route =
        |id: &PersonId| Some((id.as_str().strip_prefix("webhook:")?.to_owned(), day(id, Role::Route)));
    let (people, applicants) = (gateway.people().await?, gateway.overview().applicants(now).await?);
    render(PeoplePage {
        applicants,
        own_day: day(&PersonId::owner(), Role::Owner),
        admitted: people.into_iter().map(admitted).collect(),
        routes: spending.keys().filter_map(route).collect(),
    })
}

/// Names whoever has the id `author`, who may be among the `admitted`.
pub(super) fn name_among(admitted: &[Person], author: &PersonId) -> String {
    match admitted.iter().find(|person| author.account() == Some((&person.platform, &person.user_id))) {
        Some(person) => name_of(person),
        None if *author == PersonId::owner() => "you".to_owned(),
        None => author.to_string(),
    }
}

fn name_of(Person { platform, user_id, pairing, .. }: &Person) -> String {
    let name = pairing.as_ref().map(|(name, _)| name.clone()).filter(|name| !name.is_empty());
    name.unwrap_or_else(|| format!("{platform} user {user_id}"))
}

impl Admitted {
    fn is_owner(&self) -> bool {
        self.person.role == Role::Owner
    }
}
