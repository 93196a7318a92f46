//! One keep-alive connection, with as little work per request as HTTP allows.

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HOST, HeaderName};
use hyper::{HeaderMap, Method, Request, StatusCode};
use hyper_util::rt::TokioIo;
use muster_testkit::Profile;
use serde::Deserialize;
use serde_json::Value;
use tokio::net::TcpStream;

pub struct Connection {
    sender: SendRequest<Full<Bytes>>,
    headers: HeaderMap,
}

impl Connection {
    pub async fn open(profile: &Profile) -> std::io::Result<Self> {
        let host = profile.server_url.authority();
        let socket = TcpStream::connect(host).await?;
        socket.set_nodelay(true)?;
        let (sender, connection) = handshake(TokioIo::new(socket)).await.map_err(std::io::Error::other)?;
        tokio::spawn(connection);
        let headers = [
            (HOST, host.to_owned()),
            (AUTHORIZATION, format!("Bearer {}", profile.token.expose())),
            (HeaderName::from_static("x-workspace-id"), profile.workspace_id.to_string()),
            (CONTENT_TYPE, "application/json".to_owned()),
        ];
        let headers = headers.into_iter().map(|(name, value)| (name, value.parse().unwrap())).collect();
        Ok(Self { sender, headers })
    }

    pub async fn get(&mut self, path: &str) -> Bytes {
        self.exchange(Method::GET, path, Bytes::new(), StatusCode::OK).await
    }

    pub async fn put(&mut self, path: &str, body: Value) -> Bytes {
        self.exchange(Method::PUT, path, body.to_string().into(), StatusCode::OK).await
    }

    pub async fn post(&mut self, path: &str, body: Value, expected: StatusCode) -> Bytes {
        self.exchange(Method::POST, path, body.to_string().into(), expected).await
    }

    async fn exchange(&mut self, method: Method, path: &str, body: Bytes, expected: StatusCode) -> Bytes {
        let mut request = Request::builder().method(method).uri(path).body(Full::new(body)).unwrap();
        *request.headers_mut() = self.headers.clone();
        self.sender.ready().await.expect("an open connection");
        let response = self.sender.send_request(request).await.expect("a reply");
        let status = response.status();
        let body = response.into_body().collect().await.expect("a whole reply").to_bytes();
        assert_eq!(status, expected, "{path}: {}", String::from_utf8_lossy(&body));
        body
    }
}

pub fn parse<'a, T: Deserialize<'a>>(reply: &'a [u8]) -> T {
    serde_json::from_slice(reply)
        .unwrap_or_else(|error| panic!("{error}: {}", String::from_utf8_lossy(reply)))
}
