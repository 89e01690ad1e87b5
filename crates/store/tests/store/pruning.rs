use futures::FutureExt;
use jiff::Timestamp;
use tenax_core::ids::{ChatKey, PieceId, SessionId};
use tenax_core::outbound::{Kind, Piece};
use tenax_core::session::Prompt;
use tenax_core::transcript::Message;
use tenax_store::{Happening, Page, Store};

use crate::Database;

crate::on_both!(old_keys_and_finished_pieces_go_and_nothing_else, retention_keeps_what_is_recent_or_in_use);

fn day(number: i64) -> Timestamp {
    Timestamp::from_second(number * 24 * 3600).unwrap()
}

async fn old_keys_and_finished_pieces_go_and_nothing_else(database: Database) {
    let (store, chat) = (database.open().await, || ChatKey::new("test", "dm"));
    let filled = store.write(move |tx| {
        async move {
            for key in 0..250 {
                tx.first_sight(["a", "b"][key % 2], &key.to_string(), day(if key == 7 { 9 } else { 1 }))
                    .await?;
            }
            let piece = |id| Piece { id: PieceId(id), text: "text".into(), kind: Kind::File, silent: false };
            for id in 1..=4 {
                tx.post(&chat(), &piece(id), day(1)).await?;
                tx.attach(PieceId(id), vec![1]).await?;
            }
            tx.mark_sent(PieceId(1), "post", day(1)).await?;
            tx.mark_failed(PieceId(2), "no").await?;
            tx.mark_sent(PieceId(3), "post", day(9)).await?;
            tx.log(&chat(), &piece(5), day(1)).await
        }
        .boxed()
    });
    filled.await.unwrap();

    assert_eq!(store.prune_bookkeeping(day(5), day(10)).await.unwrap(), 249 + 2);
    for (piece, is_kept) in [(1, false), (2, false), (3, true), (4, true)] {
        assert_eq!(store.file(PieceId(piece)).await.unwrap().is_some(), is_kept, "{piece}");
    }
    assert_eq!(store.log_after(&chat(), PieceId(0)).await.unwrap().len(), 1);
    let seen =
        store.write(|tx| async { Ok([tx.has_seen("b", "7").await?, tx.has_seen("b", "9").await?]) }.boxed());
    assert_eq!(seen.await.unwrap(), [true, false]);
}

/// Each message is a day, or its negative for a system prompt.
async fn session(store: &Store, address: &'static str, messages: &'static [i64]) -> SessionId {
    let made = store.write(move |tx| {
        async move {
            let id = tx.create_session(&ChatKey::new("test", address), day(1)).await?.id;
            for &at in messages {
                let text = at.to_string();
                let message = if at < 0 { Message::System { text } } else { Message::User { text } };
                tx.append(id, &message, day(at.abs())).await?;
            }
            Ok(id)
        }
        .boxed()
    });
    made.await.unwrap()
}

async fn history(store: &Store, id: SessionId) -> Option<Vec<i64>> {
    let session = store.records().session(id).await.unwrap()?.session;
    let entries = store.records().history(&session, Page::newest(99)).await.unwrap();
    let number = |happening| match happening {
        Happening::Message(Message::System { text } | Message::User { text }) => text.parse().unwrap(),
        other => panic!("{other:?}"),
    };
    Some(entries.into_iter().rev().map(|entry| number(entry.happening)).collect())
}

async fn retention_keeps_what_is_recent_or_in_use(database: Database) {
    let store = database.open().await;
    let idle = session(&store, "idle", &[-1, 2]).await;
    let (queued, paused) = (session(&store, "queued", &[-1]).await, session(&store, "paused", &[-1]).await);
    let long = session(&store, "long", &[-1, 2, -3, 4, -8, 9]).await;
    store
        .write(move |tx| async move { tx.enqueue(queued, "", &Prompt::default(), false).await }.boxed())
        .await
        .unwrap();
    database.run(&format!("UPDATE sessions SET goal_state = 'paused' WHERE id = {paused}")).await;

    store.prune_history(day(5), day(10)).await.unwrap();
    assert_eq!(history(&store, idle).await, None);
    assert_eq!(history(&store, queued).await, Some(vec![-1]));
    assert_eq!(history(&store, paused).await, Some(vec![-1]));
    assert_eq!(history(&store, long).await, Some(vec![-3, 4, -8, 9]));
}
