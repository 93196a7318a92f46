//! Following the event log and transcripts. A stream reads the database from its own cursor whenever
//! it is woken, so catching up and staying current are the same thing and nothing can be missed.

use std::pin::pin;
use std::time::Duration;

use axum::extract::State;
use axum::response::Response;
use futures_util::{StreamExt, stream};
use muster_api::daemon::HEARTBEAT;
use muster_api::{EventPage, EventQuery, LiveFrame, MessageQuery, RunId, TranscriptFrame, WorkspaceId};
use muster_core::runs::transcript;
use muster_core::{Actor, Db, ErrorKind, events, runs};
use tokio::time::{Instant, sleep, sleep_until};

use super::{Routes, routes};
use crate::app::App;
use crate::error::Result;
use crate::extract::{Credentials, Json, Path, Query};
use crate::hub::Topic;
use crate::rounds::Shown;
use crate::socket::{Socket, Upgrade};

/// A quiet transcript is read for a busy log no more often than this.
const ACCESS_INTERVAL: Duration = Duration::from_secs(1);
const MESSAGES_PER_FRAME: u32 = 200;
/// A follower has nothing to say.
const MAX_INCOMING_BYTES: usize = 1 << 10;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_events)).routes(routes!(follow_events)).routes(routes!(follow_run))
}

/// The next events of the workspace's log. A number that it does not have gives 409 `reload`.
#[utoipa::path(get, path = "/api/events", params(EventQuery), responses((status = 200, body = EventPage)))]
async fn list_events(
    State(app): State<App>,
    actor: Actor,
    Query(query): Query<EventQuery>,
) -> Result<Json<EventPage>> {
    Ok(Json(app.query(actor, move |db, actor| events::read(db, actor, query.after)).await?))
}

/// A WebSocket of `LiveFrame`s. A browser offers the subprotocols `muster` and `bearer.<token>`.
#[utoipa::path(get, path = "/api/events/stream", params(EventQuery), responses((status = 101)))]
async fn follow_events(
    State(app): State<App>,
    (actor, credentials): (Actor, Credentials),
    Query(query): Query<EventQuery>,
    upgrade: Upgrade,
) -> Result<Response> {
    // Fixed now, so that "from here on" starts before the caller is told that it is connected.
    let after = match query.after {
        Some(after) => after,
        None => app.query(actor.clone(), events::latest).await?,
    };
    Socket::accept(&app.clone(), upgrade, MAX_INCOMING_BYTES, async move |socket| {
        let mut follower = Follower { app, credentials, socket };
        let outcome = follower.events(&actor, after).await;
        follower.socket.close().await;
        outcome
    })
}

/// A WebSocket of `TranscriptFrame`s.
#[utoipa::path(
    get,
    path = "/api/tasks/{id}/stream",
    params(("id" = RunId, Path), MessageQuery),
    responses((status = 101))
)]
async fn follow_run(
    State(app): State<App>,
    (actor, credentials): (Actor, Credentials),
    Path(id): Path<RunId>,
    Query(query): Query<MessageQuery>,
    upgrade: Upgrade,
) -> Result<Response> {
    let workspace = actor.workspace();
    app.query(actor, move |db, actor| runs::get(db, actor, id)).await?;
    Socket::accept(&app.clone(), upgrade, MAX_INCOMING_BYTES, async move |socket| {
        let mut follower = Follower { app, credentials, socket };
        let outcome = follower.transcript(workspace, id, query.since).await;
        follower.socket.close().await;
        outcome
    })
}

struct Follower {
    app: App,
    credentials: Credentials,
    socket: Socket,
}

impl Follower {
    async fn events(&mut self, actor: &Actor, mut after: i64) -> anyhow::Result<()> {
        let Self { app, credentials, socket } = self;
        let (app, credentials) = (&*app, &*credentials);
        let mut logged = app.hub.subscribe(Topic::Events(actor.workspace()));
        let stepped = app.hub.subscribe(Topic::Steps(actor.workspace()));
        let mut steps =
            pin!(stream::try_unfold((stepped, Shown::default()), |(mut stepped, shown)| async move {
                stepped.changed().await?;
                let (shown, frames) = app.hub.steps.read(app, credentials.clone(), shown).await?;
                anyhow::Ok(Some((frames, (stepped, shown))))
            }));
        let (mut first, mut spoke) = (true, Instant::now());
        logged.mark_changed();
        loop {
            let frames = tokio::select! {
                _ = logged.changed() => {
                    let page = match app.hub.events.read(app, credentials.clone(), after).await {
                        Err(error) if error.kind == ErrorKind::Conflict => return socket.send(&LiveFrame::Reload).await,
                        page => page?,
                    };
                    if page.has_more {
                        logged.mark_changed();
                    }
                    let is_news = std::mem::take(&mut first) || page.seq > after;
                    after = page.seq;
                    Vec::from_iter(is_news.then_some(page.frame))
                }
                Some(frames) = steps.next(), if !first => frames?,
                () = sleep_until(spoke + HEARTBEAT) => {
                    // In case a signal was lost, or the token has expired.
                    logged.mark_changed();
                    vec![serde_json::to_string(&LiveFrame::Ping)?.into()]
                }
                () = socket.closed() => return Ok(()),
                () = app.stopping.cancelled() => return Ok(()),
            };
            for frame in frames {
                socket.send_json(frame).await?;
                spoke = Instant::now();
            }
        }
    }

    async fn transcript(
        &mut self,
        workspace: WorkspaceId,
        run: RunId,
        mut since: Option<i64>,
    ) -> anyhow::Result<()> {
        let mut appended = self.app.hub.subscribe(Topic::Transcript(run));
        // An event may be the end of the caller's access.
        let mut logged = self.app.hub.subscribe(Topic::Events(workspace));
        let (mut first, mut spoke) = (true, Instant::now());
        loop {
            let query = MessageQuery { since, limit: Some(MESSAGES_PER_FRAME) };
            let page = self.read(move |db, actor| transcript::read(db, actor, run, &query)).await?;
            if page.truncated {
                appended.mark_changed();
            }
            if std::mem::take(&mut first) || !page.items.is_empty() {
                since = page.items.last().map(|message| message.seq).or(since);
                self.socket.send(&TranscriptFrame::Messages { messages: page.items }).await?;
                spoke = Instant::now();
            }
            let access_due = async {
                sleep(ACCESS_INTERVAL).await;
                logged.changed().await
            };
            tokio::select! {
                _ = appended.changed() => {}
                _ = access_due => {}
                () = sleep_until(spoke + HEARTBEAT) => {
                    self.socket.send(&TranscriptFrame::Ping).await?;
                    spoke = Instant::now();
                }
                () = self.socket.closed() => return Ok(()),
                () = self.app.stopping.cancelled() => return Ok(()),
            }
        }
    }

    async fn read<T: Send + 'static>(
        &mut self,
        query: impl FnOnce(&mut Db, &Actor) -> muster_core::Result<T> + Send + 'static,
    ) -> muster_core::Result<T> {
        let credentials = self.credentials.clone();
        self.app.read(move |db| credentials.actor(db).and_then(|actor| query(db, &actor))).await
    }
}
