//! Streams that wake together are read for together. Each is authorized anew, but what they have in
//! common is loaded and written out once, and however many there are, they leave readers for requests.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::ws::Utf8Bytes;
use futures_util::future::join_all;
use muster_api::{EventPage, LiveFrame, LiveStep};
use muster_core::runs::transcript::Headlines;
use muster_core::{Actor, Db, Error, Result, live};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep};

use crate::app::App;
use crate::extract::Credentials;
use crate::hub::locked;

const READERS: usize = 2;
/// Fewer streams than this are not worth a second reader.
const STREAMS_PER_READER: usize = 100;
/// Nobody reads a board's steps faster than this.
const STEP_INTERVAL: Duration = Duration::from_millis(250);
const LONGEST_EVENT_PAUSE: Duration = Duration::from_millis(100);

/// What one round remembers from stream to stream.
pub trait Round: Default + 'static {
    type Cursor: Send;
    type News: Send;

    fn read(&mut self, db: &mut Db, actor: &Actor, cursor: Self::Cursor) -> Result<Self::News>;

    /// Before the next round, after one that `took` so long.
    fn pause(took: Duration) -> Duration;
}

/// The streams that wait for the next round, while there is a task to serve them.
#[derive(Default)]
pub struct Rounds<R: Round>(Mutex<Option<Vec<Waiting<R>>>>);

struct Waiting<R: Round> {
    credentials: Credentials,
    cursor: R::Cursor,
    reply: oneshot::Sender<Result<R::News>>,
}

impl<R: Round> Rounds<R> {
    /// It is answered by a round that begins after this call.
    pub async fn read(
        self: &Arc<Self>,
        app: &App,
        credentials: Credentials,
        cursor: R::Cursor,
    ) -> Result<R::News> {
        let (reply, news) = oneshot::channel();
        let start = || {
            app.tasks.spawn(self.clone().serve(app.clone()));
            Vec::new()
        };
        locked(&self.0).get_or_insert_with(start).push(Waiting { credentials, cursor, reply });
        news.await.map_err(Error::internal)?
    }

    async fn serve(self: Arc<Self>, app: App) {
        while let Some(mut waiting) = self.take_waiting() {
            let (began, share) = (Instant::now(), waiting.len().div_ceil(READERS).max(STREAMS_PER_READER));
            let mut reads = Vec::new();
            while !waiting.is_empty() {
                let streams = waiting.split_off(waiting.len().saturating_sub(share));
                reads.push(app.read(move |db| {
                    let mut round = R::default();
                    for Waiting { credentials, cursor, reply } in streams {
                        drop(
                            reply
                                .send(credentials.actor(db).and_then(|actor| round.read(db, &actor, cursor))),
                        );
                    }
                    Ok(())
                }));
            }
            // A failure drops the replies, which ends those streams.
            join_all(reads).await;
            let pause = R::pause(began.elapsed());
            // The timer would make a shorter one longer.
            if pause >= Duration::from_millis(2) {
                app.stopping.run_until_cancelled(sleep(pause)).await;
            }
        }
    }

    fn take_waiting(&self) -> Option<Vec<Waiting<R>>> {
        let mut waiting = locked(&self.0);
        let taken = waiting.take().filter(|streams| !streams.is_empty())?;
        *waiting = Some(Vec::new());
        Some(taken)
    }
}

#[derive(Default)]
pub struct Events(live::Pages<Page>);

#[derive(Clone)]
pub struct Page {
    pub seq: i64,
    pub has_more: bool,
    pub frame: Utf8Bytes,
}

impl Round for Events {
    type Cursor = i64;
    type News = Page;

    fn read(&mut self, db: &mut Db, actor: &Actor, after: i64) -> Result<Page> {
        self.0.read(db, actor, after, |page: EventPage| {
            Ok(Page { seq: page.seq, has_more: page.has_more, frame: json(&LiveFrame::Events(page))? })
        })
    }

    fn pause(took: Duration) -> Duration {
        took.min(LONGEST_EVENT_PAUSE)
    }
}

/// What a stream has said of the runs that everyone sees, and of its person's chats.
pub type Shown = [Arc<Headlines>; 2];

#[derive(Default)]
pub struct Steps {
    current: live::Steps,
    /// By the addresses of the two sides, which are kept so that no others can take them.
    changes: HashMap<[usize; 2], (Shown, Option<Utf8Bytes>)>,
}

impl Round for Steps {
    type Cursor = Shown;
    type News = (Shown, Vec<Utf8Bytes>);

    fn read(&mut self, db: &mut Db, actor: &Actor, shown: Shown) -> Result<Self::News> {
        let current = self.current.read(db, actor)?;
        let mut frames = Vec::new();
        for sides in shown.into_iter().zip(current.clone()).map(Shown::from) {
            let (_, frame) = match self.changes.entry(sides.each_ref().map(|side| Arc::as_ptr(side).addr())) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let frame = change(&sides[0], &sides[1])?;
                    new.insert((sides, frame))
                }
            };
            frames.extend(frame.clone());
        }
        Ok((current, frames))
    }

    fn pause(_: Duration) -> Duration {
        STEP_INTERVAL
    }
}

fn change(before: &Headlines, after: &Headlines) -> Result<Option<Utf8Bytes>> {
    let changed = after.iter().filter(|(run, step)| before.get(*run) != Some(*step));
    let steps: Vec<_> = changed.map(|(run, step)| LiveStep { task_id: *run, step: step.clone() }).collect();
    (!steps.is_empty()).then(|| json(&LiveFrame::Steps { steps })).transpose()
}

fn json(frame: &LiveFrame) -> Result<Utf8Bytes> {
    serde_json::to_string(frame).map(Utf8Bytes::from).map_err(Error::internal)
}
