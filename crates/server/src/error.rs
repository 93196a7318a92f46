use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use muster_api::ErrorBody;
use muster_core::{Error, ErrorKind};

use crate::operations::observer;

pub type Result<T, E = Refusal> = std::result::Result<T, E>;

/// An error on its way to the caller.
#[derive(Debug)]
pub struct Refusal {
    status: StatusCode,
    body: Box<ErrorBody>,
}

impl Refusal {
    /// For what HTTP itself objects to. The rules' objections are core's [`Error`].
    pub fn new(status: StatusCode, sentence: impl ToString) -> Self {
        Self { status, body: Box::new(ErrorBody { error: sentence.to_string(), ..ErrorBody::default() }) }
    }

    pub fn disk_full() -> Self {
        let mut refusal =
            Self::new(StatusCode::INSUFFICIENT_STORAGE, "the server's disk is full, so this was not saved");
        refusal.body.code = Some("disk_full".to_owned());
        refusal.body.hint =
            Some("Free some space there and try again. All that was saved before is safe.".to_owned());
        refusal
    }
}

/// A parser's complaint quotes the value, which may be megabytes long. Its two ends say the rest.
pub fn unreadable(complaint: impl ToString) -> Refusal {
    const END_BYTES: usize = 300;
    let mut complaint = complaint.to_string();
    if complaint.len() > 2 * END_BYTES {
        let middle = complaint.floor_char_boundary(END_BYTES)
            ..complaint.ceil_char_boundary(complaint.len() - END_BYTES);
        complaint.replace_range(middle, "…");
    }
    Refusal::new(StatusCode::BAD_REQUEST, complaint)
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = match error.kind {
            ErrorKind::Invalid => StatusCode::BAD_REQUEST,
            ErrorKind::Unauthenticated => StatusCode::UNAUTHORIZED,
            ErrorKind::Forbidden => StatusCode::FORBIDDEN,
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::Conflict => StatusCode::CONFLICT,
            ErrorKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            ErrorKind::TooOften => StatusCode::TOO_MANY_REQUESTS,
            ErrorKind::Internal => {
                tracing::error!(%error, request_id = observer::request_id(), "a request failed");
                if error.is_for_want_of_database() {
                    let sentence = "the server cannot reach its database; try again in a moment";
                    return Self::new(StatusCode::SERVICE_UNAVAILABLE, sentence);
                }
                if error.is_for_want_of_space() {
                    return Self::disk_full();
                }
                return Self::new(StatusCode::INTERNAL_SERVER_ERROR, "the server failed; its log says why");
            }
        };
        Self { status, body: error.body }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, axum::Json(self.body)).into_response()
    }
}
