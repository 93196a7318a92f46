use muster_api::ErrorBody;
use reqwest::Response;
use url::Url;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot reach the server at {server}")]
    Network { server: String, source: Box<dyn std::error::Error + Send + Sync> },
    /// The server answered with an error status.
    #[error("{}", body.error)]
    Refused { status: u16, body: Box<ErrorBody> },
    #[error("the server's reply is not what this version of Muster expects")]
    Malformed(#[from] serde_json::Error),
}

impl Error {
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Refused { status, .. } => Some(*status),
            _ => None,
        }
    }

    pub(crate) fn network(server: &Url, source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Network { server: server.origin().ascii_serialization(), source: source.into() }
    }

    pub(crate) async fn refusal(response: Response) -> Self {
        let status = response.status();
        // A proxy in between answers in its own format.
        let body = response.json().await.unwrap_or_else(|_| ErrorBody {
            error: format!("the server answered {status}"),
            ..ErrorBody::default()
        });
        Self::Refused { status: status.as_u16(), body: Box::new(body) }
    }
}
