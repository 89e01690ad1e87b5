//! The first page: every goal and every line, with those that need a person on top.

use askama::Template;
use axum::extract::State;
use futures::future::try_join_all;
use tenax_core::ids::ChatKey;
use tenax_gateway::{Connection, Gateway, GoalRecord, Health, Listed, Page, Selection};

use super::card::Card;
use super::figures::with_code;
use super::goal;
use super::line::LinePanel;
use super::page::{Cursor, Rendered, render};
use crate::api::Paged;
use crate::error::{ApiError, Result};
use crate::extract::{Path, Query};

/// The most goals of each group on the first page. No more are counted, so the page costs the same however many there
/// are.
const ON_FIRST_PAGE: i64 = 12;
const ON_OWN_PAGE: i64 = 48;
const MOST_LINES: i64 = 24;

const NEEDS_YOU: &str = "Needs you";
const UNDER_WAY: &str = "Under way";
const AT_REST: &str = "At rest";

struct Group {
    name: &'static str,
    heading: &'static str,
    section: &'static str,
    tone: &'static str,
    /// The sessions whose standing goals it has. Without one it has the achieved goals, which outlast the next.
    selection: Option<Selection<'static>>,
}

const fn group(
    name: &'static str,
    heading: &'static str,
    section: &'static str,
    tone: &'static str,
    selection: Option<Selection<'static>>,
) -> Group {
    Group { name, heading, section, tone, selection }
}

static GROUPS: [Group; 8] = [
    group("approval", "Awaiting approval", NEEDS_YOU, "approval", Some(Selection::AwaitingApproval)),
    group("blocked", "Blocked", NEEDS_YOU, "blocked", Some(Selection::WithLiveGoal("blocked"))),
    group(
        "short",
        "Stopped short",
        NEEDS_YOU,
        "approval",
        Some(Selection::WithPausedGoal { by_itself: true }),
    ),
    group("aside", "Set aside", NEEDS_YOU, "paused", Some(Selection::SetAside)),
    group("active", "Active", UNDER_WAY, "active", Some(Selection::WithLiveGoal("active"))),
    group("waiting", "Waiting", UNDER_WAY, "waiting", Some(Selection::WithLiveGoal("waiting"))),
    group("paused", "Paused", AT_REST, "paused", Some(Selection::WithPausedGoal { by_itself: false })),
    group("achieved", "Achieved", AT_REST, "achieved", None),
];

struct Shelf {
    group: &'static Group,
    cards: Paged<Card>,
}

struct Section<'a> {
    heading: &'static str,
    shelves: Vec<&'a Shelf>,
    lines: Vec<&'a LinePanel>,
}

#[derive(Template)]
#[template(path = "goals.html")]
struct Overview {
    shelves: Vec<Shelf>,
    lines: Vec<LinePanel>,
    troubled: Vec<Health>,
    applicants: usize,
}

#[derive(Template)]
#[template(path = "group.html")]
struct GroupPage {
    shelf: Shelf,
}

pub(super) async fn overview(State(gateway): State<Gateway>) -> Rendered {
    let page = Cursor::default().page(ON_FIRST_PAGE);
    let shelves = try_join_all(GROUPS.iter().map(|group| Shelf::read(&gateway, group, page))).await?;
    let lines = gateway.records().sessions(Selection::WithLine, Page::newest(MOST_LINES)).await?;
    let lines = lines.into_iter().map(|listed| LinePanel { session: listed.session }).collect();
    let mut troubled = gateway.health();
    troubled.retain(|health| matches!(health.connection, Connection::Retrying(_) | Connection::Failed(_)));
    let applicants = gateway.overview().applicants(gateway.now()).await?.len();
    render(Overview { shelves, lines, troubled, applicants })
}

/// Shows the goal that has this id, or the group that has this name.
pub(super) async fn goal_or_group(
    State(gateway): State<Gateway>,
    Path(name): Path<String>,
    Query(cursor): Query<Cursor>,
    Query(view): Query<goal::View>,
) -> Rendered {
    if let Ok(id) = name.parse() {
        return goal::show(&gateway, id, cursor, view).await;
    }
    let group = GROUPS.iter().find(|group| group.name == name);
    let group = group.ok_or_else(|| ApiError::not_found("Goals have no such state."))?;
    render(GroupPage { shelf: Shelf::read(&gateway, group, cursor.page(ON_OWN_PAGE)).await? })
}

impl Shelf {
    async fn read(gateway: &Gateway, group: &'static Group, page: Page) -> Result<Self> {
        let records = gateway.records();
        let cards = match group.selection {
            Some(selection) => {
                let Paged::<Listed> { items, next } =
                    Paged::of(records.sessions(selection, page).await?, page, |listed| listed.session.id.0);
                Paged { items: items.into_iter().map(|listed| Card::live(gateway, listed)).collect(), next }
            }
            None => {
                let Paged::<(GoalRecord, ChatKey)> { items, next } =
                    Paged::of(records.achieved_goals(page).await?, page, |(record, _)| record.goal.id().0);
                let mut cards = Vec::new();
                for (record, chat) in items {
                    cards.push(Card::of_achieved(gateway, record, chat).await?);
                }
                Paged { items: cards, next }
            }
        };
        Ok(Self { group, cards })
    }

    fn count(&self) -> String {
        format!("{}{}", self.cards.items.len(), if self.cards.next.is_some() { "+" } else { "" })
    }
}

impl Overview {
    fn section(&self, heading: &'static str) -> Section<'_> {
        let shelves =
            self.shelves.iter().filter(|it| it.group.section == heading && !it.cards.items.is_empty());
        let section_of =
            |line: &LinePanel| if line.session.line.needs_person() { NEEDS_YOU } else { UNDER_WAY };
        Section {
            heading,
            shelves: shelves.collect(),
            lines: self.lines.iter().filter(|it| section_of(it) == heading).collect(),
        }
    }

    /// Returns the sections that are not empty.
    fn sections(&self) -> Vec<Section<'_>> {
        let sections = [NEEDS_YOU, UNDER_WAY, AT_REST].map(|heading| self.section(heading));
        sections.into_iter().filter(|it| !(it.shelves.is_empty() && it.lines.is_empty())).collect()
    }

    fn needs(&self) -> usize {
        let Section { shelves, lines, .. } = self.section(NEEDS_YOU);
        shelves.iter().map(|shelf| shelf.cards.items.len()).sum::<usize>() + lines.len()
    }
}
