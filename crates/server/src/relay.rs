//! Asks a daemon something and waits for its reply, whichever replica holds its link.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use axum::body::Body;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use muster_api::daemon::{Reply, Request, Source};
use muster_api::{MachineId, RequestId};
use muster_core::{Error, Result};
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::{Instant, sleep_until};

use crate::app::App;
use crate::hub::locked;

/// How long a machine whose link has dropped is waited for. A daemon tries again within half of it.
const RELINKING: Duration = Duration::from_secs(10);

/// The daemon's reply, or its account of what went wrong.
pub type Answer = Result<Reply, String>;
pub type Requests = mpsc::UnboundedReceiver<(RequestId, Request)>;
type LinkId = RequestId;

#[derive(Serialize, Deserialize)]
enum Envelope {
    Ask {
        machine: MachineId,
        id: RequestId,
        request: Request,
    },
    Answer {
        id: RequestId,
        answer: Answer,
    },
    /// What was sent to the machine before may have been lost with its last link.
    Linked(MachineId, LinkId),
    Unlinked(MachineId, LinkId),
}

/// This replica's links, and its callers who wait for an answer.
#[derive(Default)]
pub struct Switchboard {
    links: Mutex<HashMap<MachineId, mpsc::UnboundedSender<(RequestId, Request)>>>,
    waiting: Mutex<HashMap<RequestId, Caller>>,
    /// On whichever replica. An older link can close after the newest has opened.
    newest: Mutex<HashMap<MachineId, LinkId>>,
}

struct Caller {
    machine: MachineId,
    answer: oneshot::Sender<Answer>,
    is_linked: watch::Sender<bool>,
}

impl Switchboard {
    /// The requests for `machine`, until the receiver is dropped or another link takes over.
    pub fn connect(&self, machine: MachineId) -> Requests {
        let (sender, requests) = mpsc::unbounded_channel();
        locked(&self.links).insert(machine, sender);
        requests
    }

    pub fn hear(&self, message: &str) {
        if let Ok(envelope) = serde_json::from_str(message) {
            self.deliver(envelope);
        }
    }

    /// Hands the envelope back if it is for another replica.
    fn deliver(&self, envelope: Envelope) -> Option<Envelope> {
        match envelope {
            Envelope::Ask { machine, id, ref request } => {
                let sent = locked(&self.links)
                    .get(&machine)
                    .is_some_and(|link| link.send((id, request.clone())).is_ok());
                (!sent).then_some(envelope)
            }
            Envelope::Answer { id, answer } => match locked(&self.waiting).remove(&id) {
                Some(caller) => caller.answer.send(answer).ok().and(None),
                None => Some(Envelope::Answer { id, answer }),
            },
            Envelope::Linked(machine, link) => {
                // The replica that holds the link also hears its own broadcast.
                if locked(&self.newest).insert(machine, link) != Some(link) {
                    self.tell_callers(machine, true);
                }
                Some(envelope)
            }
            Envelope::Unlinked(machine, link) => {
                if locked(&self.newest).get(&machine).is_none_or(|newest| *newest == link) {
                    self.tell_callers(machine, false);
                }
                Some(envelope)
            }
        }
    }

    fn tell_callers(&self, machine: MachineId, is_linked: bool) {
        for caller in locked(&self.waiting).values().filter(|caller| caller.machine == machine) {
            caller.is_linked.send_replace(is_linked);
        }
    }
}

pub async fn ask(app: &App, machine: MachineId, request: Request) -> Result<Answer> {
    let patience = Duration::from_secs(match request {
        Request::Probe { .. } | Request::ProbeDirectory { .. } => 40,
        Request::CheckOut { .. } => 1_800,
        _ => 300,
    });
    let (id, (caller, mut answer), (is_linked, mut link)) =
        (RequestId::random(), oneshot::channel(), watch::channel(true));
    {
        let mut waiting = locked(&app.hub.switchboard.waiting);
        waiting.retain(|_, caller| !caller.answer.is_closed());
        waiting.insert(id, Caller { machine, answer: caller, is_linked });
    }
    let (deadline, mut is_linked) = (Instant::now() + patience, true);
    loop {
        if is_linked {
            send(app, Envelope::Ask { machine, id, request: request.clone() }).await?;
        }
        let until = if is_linked { deadline } else { deadline.min(Instant::now() + RELINKING) };
        tokio::select! {
            biased;
            Ok(answer) = &mut answer => return Ok(answer),
            () = sleep_until(until) => break,
            Ok(()) = link.changed() => is_linked = *link.borrow_and_update(),
        }
        // Anything else can be asked for twice.
        if matches!(request, Request::Merge(_)) {
            is_linked = false;
            break;
        }
    }
    Ok(Err(if is_linked {
        format!("the machine did not answer within {} seconds", patience.as_secs())
    } else {
        "the machine's link dropped before it answered, so it may or may not have done it".to_owned()
    }))
}

/// Of the link that has just connected. Its end is announced in turn.
pub async fn announce_link(app: &App, machine: MachineId) -> Result<()> {
    let (id, link) = (LinkId::random(), locked(&app.hub.switchboard.links).get(&machine).cloned());
    send(app, Envelope::Linked(machine, id)).await?;
    let watcher = app.clone();
    app.tasks.spawn(async move {
        link?.closed().await;
        // If this is lost, the callers still have their deadlines.
        send(&watcher, Envelope::Unlinked(machine, id)).await.ok()
    });
    Ok(())
}

pub async fn answer(app: &App, id: RequestId, answer: Answer) -> Result<()> {
    send(app, Envelope::Answer { id, answer }).await
}

async fn send(app: &App, envelope: Envelope) -> Result<()> {
    let Some(elsewhere) = app.hub.switchboard.deliver(envelope) else { return Ok(()) };
    app.broadcast(serde_json::to_string(&elsewhere).map_err(Error::internal)?).await
}

/// The error for an answer that is not the one asked for.
pub fn unwanted(answer: Answer) -> Error {
    Error::conflict(
        "machine_failed",
        answer.err().unwrap_or_else(|| "the machine answered something else".to_owned()),
    )
}

/// Streams a file from a machine, a chunk at a time. Nothing of it is stored.
pub async fn download(app: App, machine: MachineId, source: Source) -> Result<Response> {
    let (first, total) = chunk(&app, machine, &source, 0).await?;
    let rest = stream::try_unfold(first.len() as u64, move |offset| {
        let (app, source) = (app.clone(), source.clone());
        async move {
            if offset >= total {
                return Ok(None);
            }
            let (bytes, _) = chunk(&app, machine, &source, offset).await?;
            let next = offset + bytes.len() as u64;
            Result::Ok(Some((bytes, next)))
        }
    });
    let headers = [
        (CONTENT_TYPE, "application/octet-stream".to_owned()),
        (CONTENT_DISPOSITION, "attachment".to_owned()),
        (CONTENT_LENGTH, total.to_string()),
    ];
    Ok((headers, Body::from_stream(stream::iter([Ok::<_, Error>(first)]).chain(rest))).into_response())
}

/// The first `limit` bytes of a file, and whether it has more.
pub async fn read_start(
    app: &App,
    machine: MachineId,
    source: &Source,
    limit: usize,
) -> Result<(Vec<u8>, bool)> {
    let (mut bytes, total) = chunk(app, machine, source, 0).await?;
    while (bytes.len() as u64) < total.min(limit as u64) {
        bytes.extend(chunk(app, machine, source, bytes.len() as u64).await?.0);
    }
    bytes.truncate(limit);
    Ok((bytes, total > limit as u64))
}

/// The bytes at `offset`, and the size of the whole.
pub async fn chunk(app: &App, machine: MachineId, source: &Source, offset: u64) -> Result<(Vec<u8>, u64)> {
    match ask(app, machine, Request::Read { source: source.clone(), offset }).await? {
        Ok(Reply::Chunk { bytes, total_bytes }) if !bytes.is_empty() || total_bytes == 0 => {
            Ok((bytes, total_bytes))
        }
        other => Err(unwanted(other)),
    }
}
