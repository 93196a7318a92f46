//! Who is calling, and what they sent. Every rejection is a JSON error that names its cause.

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE, SEC_WEBSOCKET_PROTOCOL};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use muster_api::Secret;
use muster_core::access::{Account, Daemon, Identity, Selector};
use muster_core::{Actor, Db, Error};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::app::App;
use crate::error::{Refusal, Result, unreadable};

pub const MAX_BODY_BYTES: usize = 2 << 20;

/// A token and a workspace as the request gave them. A stream keeps these and checks them again
/// on every read, so that it ends when the caller's access does.
#[derive(Clone)]
pub struct Credentials {
    token: Secret,
    workspace: muster_core::Result<Option<Selector>>,
}

impl Credentials {
    pub fn actor(&self, db: &mut Db) -> muster_core::Result<Actor> {
        Identity::authenticate(db, &self.token)?.enter(db, self.workspace.clone()?)
    }
}

impl FromRequestParts<App> for Credentials {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self> {
        Ok(Self { token: bearer(parts)?, workspace: selector(parts) })
    }
}

impl FromRequestParts<App> for Actor {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let credentials = Credentials::from_request_parts(parts, app).await?;
        Ok(app.read(move |db| credentials.actor(db)).await?)
    }
}

impl FromRequestParts<App> for Identity {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let token = bearer(parts)?;
        Ok(app.read(move |db| Identity::authenticate(db, &token)).await?)
    }
}

impl FromRequestParts<App> for Account {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        Ok(Identity::from_request_parts(parts, app).await?.account()?)
    }
}

impl FromRequestParts<App> for Daemon {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let credential = bearer(parts)?;
        Ok(app.read(move |db| Daemon::authenticate(db, &credential)).await?)
    }
}

/// The caller, in the workspace that the route's path names.
pub struct InPath(pub Actor);

impl FromRequestParts<App> for InPath {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        #[derive(Deserialize)]
        struct Named {
            id: muster_api::WorkspaceId,
        }
        let identity = Identity::from_request_parts(parts, app).await?;
        let Path(Named { id }) = Path::from_request_parts(parts, app).await?;
        Ok(Self(app.read(move |db| identity.enter(db, Some(Selector::Id(id)))).await?))
    }
}

/// Cookies are never read: they ignore ports, and agents start servers on this host.
fn bearer(parts: &Parts) -> Result<Secret> {
    let text = |name| parts.headers.get(name).and_then(|value| value.to_str().ok());
    let in_header = text(AUTHORIZATION)
        .and_then(|value| value.split_once(' '))
        .and_then(|(scheme, token)| scheme.eq_ignore_ascii_case("bearer").then(|| token.trim()));
    // A browser can put nothing else on a WebSocket's request.
    let in_protocol =
        || text(SEC_WEBSOCKET_PROTOCOL)?.split(',').find_map(|offer| offer.trim().strip_prefix("bearer."));
    let missing = || {
        Error::unauthenticated("the request has no token")
            .hint("Send `Authorization: Bearer <token>`; `muster auth token` prints yours.")
    };
    Ok(in_header.or_else(in_protocol).ok_or_else(missing)?.into())
}

fn selector(parts: &Parts) -> muster_core::Result<Option<Selector>> {
    let header = |name: &str| parts.headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()));
    let in_query = || {
        let mut pairs = url::form_urlencoded::parse(parts.uri.query()?.as_bytes());
        pairs.find_map(|(name, value)| (name == "workspace_id").then_some(value))
    };
    match header("x-workspace-id").filter(|id| !id.is_empty()).or_else(in_query) {
        Some(id) => {
            Ok(Some(Selector::Id(id.parse().map_err(|_| Error::invalid("the workspace id is not a UUID"))?)))
        }
        None => Ok(header("x-workspace-slug").map(|slug| Selector::Slug(slug.into_owned()))),
    }
}

pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<App> for Path<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let path = axum::extract::Path::from_request_parts(parts, app).await;
        path.map(|path| Self(path.0))
            .map_err(|rejection| Refusal::new(rejection.status(), rejection.body_text()))
    }
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<App> for Query<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self> {
        // The workspace is the caller's business, not the route's; any other unknown name is refused.
        let pairs = url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        let own = pairs.filter(|(name, _)| name != "workspace_id");
        let own = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(own).finish();
        let query = serde_urlencoded::Deserializer::new(url::form_urlencoded::parse(own.as_bytes()));
        let query = serde_path_to_error::deserialize(query);
        Ok(Self(query.map_err(|error| unreadable(format_args!("in the query, {error}")))?))
    }
}

/// Unlike axum's, it needs no `Content-Type`, which `curl -d` gets wrong, and answers 400 for any bad body.
pub struct Json<T>(pub T);

impl<T: DeserializeOwned> FromRequest<App> for Json<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, app: &App) -> Result<Self> {
        Self::parse(&body(request, app).await?)
    }
}

impl<T: DeserializeOwned> Json<T> {
    pub fn parse(body: &[u8]) -> Result<Self> {
        let json = axum::Json::from_bytes(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body));
        json.map(|json| Self(json.0)).map_err(|rejection| unreadable(rejection.body_text()))
    }
}

pub async fn body(request: Request, app: &App) -> Result<Bytes> {
    Bytes::from_request(request, app).await.map_err(|rejection| match rejection.status() {
        status @ StatusCode::PAYLOAD_TOO_LARGE => {
            Refusal::new(status, "the request's body is over the limit of 2 MiB")
        }
        status => Refusal::new(status, rejection.body_text()),
    })
}

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        match serde_json::to_vec(&self.0) {
            Ok(body) => {
                ([(CONTENT_TYPE, HeaderValue::from_static("application/json"))], body).into_response()
            }
            Err(error) => Refusal::from(Error::internal(error)).into_response(),
        }
    }
}
