//! The body of a creating call, which may carry an `Idempotency-Key`.

use std::marker::PhantomData;

use axum::extract::{FromRequest, Request};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use muster_core::idempotency::{Caller, Keyed};
use muster_core::{Error, Tx};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::app::App;
use crate::error::{Refusal, Result};
use crate::extract::{Json, body};

/// Its route needs `request_body = Input` in its OpenAPI entry.
pub struct Creation<Input> {
    pub input: Input,
    keyed: Option<Keyed>,
}

/// A 201 with the JSON of a `T`.
pub struct Created<T>(String, PhantomData<T>);

impl<Input: DeserializeOwned> FromRequest<App> for Creation<Input> {
    type Rejection = Refusal;

    async fn from_request(request: Request, app: &App) -> Result<Self> {
        let key = request.headers().get("idempotency-key").map(|key| (key.clone(), request.uri().clone()));
        let body = body(request, app).await?;
        let keyed = key.map(|(key, uri)| Keyed::new(key.as_bytes(), uri.path(), &body)).transpose()?;
        Ok(Self { input: Json::parse(&body)?.0, keyed })
    }
}

impl<Input: Send + 'static> Creation<Input> {
    /// `caller` is an actor, or an account for what lies outside any workspace.
    pub async fn run<C: Caller + Send + 'static, T: Serialize>(
        self,
        app: &App,
        caller: C,
        create: impl FnOnce(&mut Tx, &C, Input) -> muster_core::Result<T> + Send + 'static,
    ) -> Result<Created<T>> {
        let Self { input, keyed } = self;
        let reply = app.write(caller.lock(), move |tx| match keyed {
            Some(keyed) => Ok(keyed.once(tx, &caller, |tx| create(tx, &caller, input))?.expose().to_owned()),
            None => serde_json::to_string(&create(tx, &caller, input)?).map_err(Error::internal),
        });
        Ok(Created(reply.await?, PhantomData))
    }
}

/// For a route that goes on after its command, and has more to say.
impl<T: Serialize + DeserializeOwned> Created<T> {
    pub fn of(value: &T) -> Result<Self> {
        Ok(Self(serde_json::to_string(value).map_err(Error::internal)?, PhantomData))
    }

    pub fn value(&self) -> Result<T> {
        Ok(serde_json::from_str(&self.0).map_err(Error::internal)?)
    }
}

impl<T> IntoResponse for Created<T> {
    fn into_response(self) -> Response {
        (StatusCode::CREATED, [(CONTENT_TYPE, HeaderValue::from_static("application/json"))], self.0)
            .into_response()
    }
}
