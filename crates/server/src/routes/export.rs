use std::io::{self, Write};
use std::time::Duration;

use axum::body::Body;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use muster_core::archive::export;
use muster_core::{Actor, Error};
use tokio::runtime::Handle;
use tokio::sync::mpsc;

use super::{Routes, routes};
use crate::app::App;
use crate::error::Result;
use crate::operations::backup;

/// An export holds a snapshot of the database, so a reader that has stalled is given up.
const STALL_LIMIT: Duration = Duration::from_secs(60);

pub fn routes() -> Routes {
    Routes::new().routes(routes!(export_workspace))
}

/// The whole workspace as a ZIP file, without secrets or other people's chats. For owners and admins.
#[utoipa::path(get, path = "/api/export/workspace", responses((status = 200, content_type = "application/zip")))]
async fn export_workspace(State(app): State<App>, actor: Actor) -> Result<Response> {
    let turn = app.exporting.clone().try_acquire_owned();
    let (export, turn) = app
        .command(actor, move |tx, actor| {
            let busy =
                |_| Error::too_often("the server is busy with other exports; try again when they have ended");
            Ok((export::begin(tx, actor)?, turn.map_err(busy)?))
        })
        .await?;
    let disposition = format!("attachment; filename=\"{}.zip\"", export.slug);

    let (pipe, mut chunks) = mpsc::channel(4);
    let writing = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        export.write(&app.location, &mut |id| backup::fetch(&app.files, id), Pipe(pipe))
    });
    // An error breaks the connection, so that a part cannot be taken for the whole.
    let end = async {
        let outcome = writing.await.map_err(Error::internal).flatten();
        outcome.map(|()| Bytes::new()).inspect_err(|error| tracing::error!(%error, "an export failed"))
    };
    let body = stream::poll_fn(move |context| chunks.poll_recv(context)).map(Ok).chain(stream::once(end));
    let headers = [(CONTENT_TYPE, "application/zip"), (CONTENT_DISPOSITION, &disposition)];
    Ok((headers, Body::from_stream(body)).into_response())
}

struct Pipe(mpsc::Sender<Bytes>);

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let sent =
            Handle::current().block_on(self.0.send_timeout(Bytes::copy_from_slice(bytes), STALL_LIMIT));
        sent.map(|()| bytes.len()).map_err(|_| io::Error::other("its reader has stalled or gone"))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
