use futures::FutureExt;
use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};
use tenax_core::ids::ChatKey;
use tenax_core::session::Session;
use tenax_core::usage::{Money, Usage};
use tenax_store::{DailyUsage, Purpose, Store, pruning, sessions, usage};

use crate::Database;

crate::on_both!(deleting_sessions_changes_no_total_in_any_time_zone);

fn minute(number: i64) -> Timestamp {
    Timestamp::from_second(24 * 3600 + number * 60).unwrap()
}

/// Makes a session with a call for each minute, model and cost.
async fn session(store: &Store, chat: &str, calls: &'static [(i64, &str, Option<u64>)]) -> Session {
    let chat = ChatKey::try_from(chat.to_owned()).unwrap();
    let made = store.write(move |tx| {
        async move {
            let session = sessions::create(tx, &chat, minute(0)).await?;
            for &(at, model, cost) in calls {
                let (cost, estimated) = (cost.map(Money), model == "free");
                let usage = Usage {
                    input: 9,
                    cached: 3,
                    cache_writes: 2,
                    output: 1,
                    cost,
                    estimated,
                    partly_priced: false,
                };
                let purpose = if model == "small" { Purpose::Judge } else { Purpose::Agent };
                usage::record_call(tx, session.id, None, purpose, model, usage, minute(at)).await?;
            }
            Ok(session)
        }
        .boxed()
    });
    made.await.unwrap()
}

/// Returns the daily totals in UTC, Kathmandu and Honolulu.
async fn totals(store: &Store) -> Vec<Vec<DailyUsage>> {
    let mut all = Vec::new();
    for minutes in [0, 345, -600] {
        let zone = TimeZone::fixed(Offset::from_seconds(minutes * 60).unwrap());
        all.push(store.records().daily_usage(minute(0)..minute(9999), &zone).await.unwrap());
    }
    all
}

async fn deleting_sessions_changes_no_total_in_any_time_zone(database: Database) {
    let store = database.open().await;
    // Midnight in Kathmandu is at minute 1095.
    let by_hand = [
        session(&store, "a:1", &[(1, "big", Some(20_000)), (2, "small", Some(5)), (1094, "small", Some(7))])
            .await,
        session(&store, "a:2", &[(3, "big", None), (4, "free", None), (1095, "small", Some(11))]).await,
    ];
    session(&store, "a:3", &[(5, "big", Some(10_000)), (6, "free", None), (-1, "big", Some(1))]).await;
    session(&store, "b:1", &[(7, "big", Some(40_000)), (8, "big", None)]).await;
    let before = totals(&store).await;
    let shown = |row: &DailyUsage| {
        format!("{} {} {} {}", row.platform, row.total.model, row.total.calls, row.total.usage.known_cost())
    };
    assert_eq!(
        Vec::from_iter(before[0].iter().map(shown)),
        ["a big 3 at least $0.03", "a free 2 unknown", "a small 3 $0.0000", "b big 2 at least $0.04"]
    );

    for session in by_hand {
        store
            .write(move |tx| async move { pruning::delete_session(tx, &session).await }.boxed())
            .await
            .unwrap();
        assert_eq!(totals(&store).await, before);
    }
    assert_eq!(pruning::history(&store, minute(2000)).await.unwrap(), 2);
    assert_eq!(totals(&store).await, before);
}
