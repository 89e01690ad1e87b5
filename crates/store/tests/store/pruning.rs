use futures::FutureExt;
use jiff::Timestamp;
use tenax_core::budget::Budget;
use tenax_core::goal::{Criteria, Goal};
use tenax_core::ids::{ChatKey, GoalId, PieceId, SessionId};
use tenax_core::image::Image;
use tenax_core::outbound::{Kind, Piece};
use tenax_core::transcript::{Message, Origin};
use tenax_core::turn::Prompt;
use tenax_store::{Content, Page, Store, history, images, ingress, outbox, pruning, queue, sessions};

use crate::Database;

crate::on_both!(
    old_keys_and_finished_pieces_go_and_nothing_else,
    retention_keeps_what_is_recent_or_in_use,
    an_old_image_goes_whole_once_no_message_refers_to_it,
);

fn day(number: i64) -> Timestamp {
    Timestamp::from_second(number * 24 * 3600).unwrap()
}

async fn old_keys_and_finished_pieces_go_and_nothing_else(database: Database) {
    let (store, chat) = (database.open().await, || ChatKey::new("test", "dm"));
    let filled = store.write(move |tx| {
        async move {
            for key in 0..250 {
                ingress::first_sight(
                    tx,
                    ["a", "b"][key % 2],
                    &key.to_string(),
                    day(if key == 7 { 9 } else { 1 }),
                )
                .await?;
            }
            let piece = |id| Piece { id: PieceId(id), text: "text".into(), kind: Kind::File, silent: false };
            for id in 1..=4 {
                outbox::add_pending(tx, &chat(), None, &piece(id), "", day(1)).await?;
                outbox::attach(tx, PieceId(id), vec![1]).await?;
            }
            outbox::mark_sent(tx, PieceId(1), "post", day(1)).await?;
            outbox::mark_failed(tx, PieceId(2), "no").await?;
            outbox::mark_sent(tx, PieceId(3), "post", day(9)).await?;
            outbox::add_logged(tx, &chat(), None, &piece(5), day(1)).await
        }
        .boxed()
    });
    filled.await.unwrap();

    assert_eq!(pruning::bookkeeping(&store, day(5), day(10)).await.unwrap(), 249 + 2);
    for (piece, is_kept) in [(1, false), (2, false), (3, true), (4, true)] {
        assert_eq!(outbox::file(&store, PieceId(piece)).await.unwrap().is_some(), is_kept, "{piece}");
    }
    assert_eq!(outbox::log_after(&store, &chat(), PieceId(0)).await.unwrap().len(), 1);
    let seen = store.write(|tx| {
        async { Ok([ingress::has_seen(tx, "b", "7").await?, ingress::has_seen(tx, "b", "9").await?]) }.boxed()
    });
    assert_eq!(seen.await.unwrap(), [true, false]);
}

/// Each message is a day, or its negative for a system prompt.
async fn session(store: &Store, address: &'static str, messages: &'static [i64]) -> SessionId {
    let made = store.write(move |tx| {
        async move {
            let session = sessions::create(tx, &ChatKey::new("test", address), day(1)).await?;
            for &at in messages {
                let text = at.to_string();
                let message = if at < 0 { Message::System { text } } else { Message::User { text } };
                history::append(tx, session.scope(), &message, Origin::Person, day(at.abs())).await?;
            }
            Ok(session.id)
        }
        .boxed()
    });
    made.await.unwrap()
}

async fn history(store: &Store, id: SessionId) -> Option<Vec<i64>> {
    let session = store.records().session(id).await.unwrap()?.session;
    let entries = store.records().history(session.id, None, Page::newest(99)).await.unwrap();
    let number = |content| match content {
        Content::Message(Message::System { text } | Message::User { text }, _) => text.parse().unwrap(),
        other => panic!("{other:?}"),
    };
    Some(entries.into_iter().rev().map(|entry| number(entry.content)).collect())
}

async fn retention_keeps_what_is_recent_or_in_use(database: Database) {
    let store = database.open().await;
    let idle = session(&store, "idle", &[-1, 2]).await;
    let (queued, paused) = (session(&store, "queued", &[-1]).await, session(&store, "paused", &[-1]).await);
    let long = session(&store, "long", &[-1, 2, -3, 4, -8, 9]).await;
    store
        .write(move |tx| async move { queue::push(tx, queued, "", &Prompt::default(), false).await }.boxed())
        .await
        .unwrap();
    let goal =
        serde_json::to_string(&Goal::new(GoalId(1), 1, Criteria::default(), Budget::of_turns(1))).unwrap();
    database
        .run(&format!(
            "INSERT INTO goals VALUES (1, {paused}, '{goal}', 'paused', NULL, NULL, 0, NULL, 'a:b', 1, FALSE)"
        ))
        .await;

    pruning::history(&store, day(5)).await.unwrap();
    assert_eq!(history(&store, idle).await, None);
    assert_eq!(history(&store, queued).await, Some(vec![-1]));
    assert_eq!(history(&store, paused).await, Some(vec![-1]));
    assert_eq!(history(&store, long).await, Some(vec![-3, 4, -8, 9]));
}

async fn an_old_image_goes_whole_once_no_message_refers_to_it(database: Database) {
    let store = database.open().await;
    let id = session(&store, "photos", &[-1, 9]).await;
    let image = |letter: &str| Image { media_type: "image/png".into(), base64: letter.repeat(200_000) };
    let cases = [("A", 1, true), ("B", 1, false), ("C", 9, false)];
    let stored = store.write(move |tx| {
        async move {
            let scope = sessions::get(tx, id).await?.unwrap().scope();
            for (letter, at, is_referred_to) in cases {
                let (image, reference) = (image(letter), image(letter).reference());
                for part in images::split(&image, &reference.key) {
                    images::put(tx, id, &part, day(at)).await?;
                }
                if is_referred_to {
                    history::append(tx, scope, &Message::Image(reference), Origin::Person, day(9)).await?;
                }
            }
            Ok(())
        }
        .boxed()
    });
    stored.await.unwrap();

    pruning::history(&store, day(5)).await.unwrap();
    for (letter, is_kept) in [("A", true), ("B", false), ("C", true)] {
        for part in [0, 1] {
            let found = images::get(&store, id, &image(letter).reference().key, part).await.unwrap();
            assert_eq!(found.is_some(), is_kept, "{letter} {part}");
        }
    }
    pruning::history(&store, day(10)).await.unwrap();
    assert_eq!(images::get(&store, id, &image("A").reference().key, 0).await.unwrap(), None);
}
