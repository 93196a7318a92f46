//! Keep-alive connections, with as little work per request as HTTP allows.

use std::cell::RefCell;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HOST, HeaderName};
use hyper::{HeaderMap, Method, Request, StatusCode};
use hyper_util::rt::TokioIo;
use serde::Deserialize;
use serde_json::Value;
use tokio::net::TcpStream;
use url::Url;

/// A server, as one person calls it.
pub struct Api {
    host: String,
    headers: HeaderMap,
    idle: RefCell<Vec<Connection>>,
}

pub struct Connection {
    sender: SendRequest<Full<Bytes>>,
    headers: HeaderMap,
}

impl Api {
    pub fn new(server: &Url, token: &str, workspace: Option<&str>) -> Self {
        let host = format!("{}:{}", server.host_str().unwrap(), server.port_or_known_default().unwrap());
        let headers = [
            (HOST, Some(server.authority())),
            (AUTHORIZATION, Some(&*format!("Bearer {token}"))),
            (HeaderName::from_static("x-workspace-id"), workspace),
            (CONTENT_TYPE, Some("application/json")),
            (ACCEPT, Some("application/json, text/event-stream")),
        ]
        .map(|(name, value)| Some((name, value?.parse().unwrap())));
        Self { host, headers: headers.into_iter().flatten().collect(), idle: RefCell::default() }
    }

    pub async fn connect(&self) -> std::io::Result<Connection> {
        let socket = TcpStream::connect(&self.host).await?;
        socket.set_nodelay(true)?;
        let (sender, connection) = handshake(TokioIo::new(socket)).await.map_err(std::io::Error::other)?;
        tokio::spawn(connection);
        Ok(Connection { sender, headers: self.headers.clone() })
    }

    /// Any success will do. The request goes over an idle connection if there is one.
    pub async fn send(&self, method: Method, path: &str, body: Option<Value>) -> Bytes {
        self.idle.borrow_mut().retain(|connection| !connection.sender.is_closed());
        let idle = self.idle.borrow_mut().pop();
        let mut connection = match idle {
            Some(connection) => connection,
            None => self.connect().await.unwrap_or_else(|error| panic!("{}: {error}", self.host)),
        };
        let (status, reply) = connection.send(method, path, body).await;
        assert!(status.is_success(), "{path}: {status}: {}", String::from_utf8_lossy(&reply));
        self.idle.borrow_mut().push(connection);
        reply
    }

    pub async fn get(&self, path: &str) -> Value {
        parse(&self.send(Method::GET, path, None).await)
    }

    pub async fn post(&self, path: &str, body: Value) -> Value {
        parse(&self.send(Method::POST, path, Some(body)).await)
    }

    pub async fn put(&self, path: &str, body: Value) -> Value {
        parse(&self.send(Method::PUT, path, Some(body)).await)
    }
}

impl Connection {
    pub async fn get(&mut self, path: &str) -> Bytes {
        self.exchange(Method::GET, path, None, StatusCode::OK).await
    }

    pub async fn put(&mut self, path: &str, body: Value) -> Bytes {
        self.exchange(Method::PUT, path, Some(body), StatusCode::OK).await
    }

    pub async fn post(&mut self, path: &str, body: Value, expected: StatusCode) -> Bytes {
        self.exchange(Method::POST, path, Some(body), expected).await
    }

    async fn exchange(
        &mut self,
        method: Method,
        path: &str,
        body: Option<Value>,
        expected: StatusCode,
    ) -> Bytes {
        let (status, reply) = self.send(method, path, body).await;
        assert_eq!(status, expected, "{path}: {}", String::from_utf8_lossy(&reply));
        reply
    }

    async fn send(&mut self, method: Method, path: &str, body: Option<Value>) -> (StatusCode, Bytes) {
        let body = Full::from(body.map(|body| body.to_string()).unwrap_or_default());
        let mut request = Request::builder().method(method).uri(path).body(body).unwrap();
        *request.headers_mut() = self.headers.clone();
        self.sender.ready().await.expect("an open connection");
        let response = self.sender.send_request(request).await.expect("a reply");
        (response.status(), response.into_body().collect().await.expect("a whole reply").to_bytes())
    }
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

#[track_caller]
pub fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is not a list"))
}

pub fn parse<'a, T: Deserialize<'a>>(reply: &'a [u8]) -> T {
    serde_json::from_slice(reply)
        .unwrap_or_else(|error| panic!("{error}: {}", String::from_utf8_lossy(reply)))
}
