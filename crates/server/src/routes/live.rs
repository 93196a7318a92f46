//! Following the event log and transcripts. A stream reads the database from its own cursor whenever
//! it is woken, so catching up and staying current are the same thing and nothing can be missed.

use std::time::Duration;

use axum::extract::State;
use axum::response::Response;
use muster_api::daemon::HEARTBEAT;
use muster_api::{
    EventPage, EventQuery, LiveFrame, LiveStep, MessageQuery, RunId, TranscriptFrame, WorkspaceId,
};
use muster_core::runs::transcript;
use muster_core::{Actor, Db, ErrorKind, events, runs};
use tokio::time::{Instant, sleep, sleep_until};

use super::{Routes, routes};
use crate::app::App;
use crate::error::Result;
use crate::extract::{Credentials, Json, Path, Query};
use crate::hub::Topic;
use crate::socket::{Socket, Upgrade};

/// Nobody reads a board's steps faster than this.
const STEP_INTERVAL: Duration = Duration::from_millis(250);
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
        let mut logged = self.app.hub.subscribe(Topic::Events(actor.workspace()));
        let mut stepped = self.app.hub.subscribe(Topic::Steps(actor.workspace()));
        let (mut shown, mut next_steps) = (Vec::<LiveStep>::new(), Instant::now());
        let mut first = true;
        loop {
            let page = match self.read(move |db, actor| events::read(db, actor, Some(after))).await {
                Err(error) if error.kind == ErrorKind::Conflict => {
                    return self.socket.send(&LiveFrame::Reload).await;
                }
                page => page?,
            };
            if page.has_more {
                logged.mark_changed();
            }
            if std::mem::take(&mut first) || page.seq > after {
                after = page.seq;
                self.socket.send(&LiveFrame::Events(page)).await?;
            }
            let steps_due = async {
                sleep_until(next_steps).await;
                stepped.changed().await
            };
            tokio::select! {
                _ = logged.changed() => {}
                _ = steps_due => {
                    next_steps = Instant::now() + STEP_INTERVAL;
                    let steps = self.read(transcript::live_steps).await?;
                    if steps != shown {
                        shown.clone_from(&steps);
                        self.socket.send(&LiveFrame::Steps { steps }).await?;
                    }
                }
                () = sleep(HEARTBEAT) => self.socket.send(&LiveFrame::Ping).await?,
                () = self.socket.closed() => return Ok(()),
                () = self.app.stopping.cancelled() => return Ok(()),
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
        let mut first = true;
        loop {
            let query = MessageQuery { since, limit: Some(MESSAGES_PER_FRAME) };
            let page = self.read(move |db, actor| transcript::read(db, actor, run, &query)).await?;
            if page.truncated {
                appended.mark_changed();
            }
            if std::mem::take(&mut first) || !page.items.is_empty() {
                since = page.items.last().map(|message| message.seq).or(since);
                self.socket.send(&TranscriptFrame::Messages { messages: page.items }).await?;
            }
            tokio::select! {
                _ = appended.changed() => {}
                _ = logged.changed() => {}
                () = sleep(HEARTBEAT) => self.socket.send(&TranscriptFrame::Ping).await?,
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
