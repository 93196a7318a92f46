//! Stands in for a vendor's token service, where a refresh token works once.
//!
//! Claude Code's address for it is fixed, so this is also the HTTPS proxy of the made-up home, with
//! a certificate that only that home trusts. It connects to nothing.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use muster_testkit::stdout_of;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use super::read_head;

const HOST: &str = "platform.claude.com";

pub struct Issuer {
    pub url: String,
    presented: Arc<Mutex<Vec<String>>>,
}

/// A JSON Web Token that nobody has signed.
pub fn token(name: &str, expires: i64) -> String {
    let account = json!({"chatgpt_account_id": "account", "chatgpt_plan_type": "plus"});
    let claims = json!({
        "jti": name, "exp": expires, "email": "tester@example.com", "https://api.openai.com/auth": account,
    });
    format!("eyJhbGciOiJub25lIn0.{}.c2ln", URL_SAFE_NO_PAD.encode(claims.to_string()))
}

/// What the issuer gives for the refresh token of the generation before.
pub fn access_token(generation: usize) -> String {
    token(&format!("access-{generation}"), 4_000_000_000)
}

pub fn refresh_token(generation: usize) -> String {
    format!("made-up-refresh-token-{generation}")
}

impl Issuer {
    /// Writes the certificate that clients must trust to `certificate`.
    pub fn start(certificate: &Path) -> Self {
        let request = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout /dev/stdout -days 2 \
             -subj /CN={HOST} -addext subjectAltName=DNS:{HOST} -out"
        );
        let key = stdout_of(Command::new("openssl").args(request.split(' ')).arg(certificate)).unwrap();
        let (chain, key) =
            (CertificateDer::from_pem_file(certificate), PrivateKeyDer::from_pem_slice(key.as_bytes()));
        let tls =
            ServerConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
                .with_safe_default_protocol_versions()
                .unwrap()
                .with_no_client_auth()
                .with_single_cert(vec![chain.unwrap()], key.unwrap());
        let tls = Arc::new(tls.unwrap());

        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let issuer =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), presented: Arc::default() };
        let presented = issuer.presented.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (tls, presented) = (tls.clone(), presented.clone());
                std::thread::spawn(move || accept(stream, tls, &presented));
            }
        });
        issuer
    }

    /// Every refresh token that has been sent to it.
    pub fn presented(&self) -> Vec<String> {
        self.presented.lock().unwrap().clone()
    }
}

fn accept(
    mut stream: TcpStream,
    tls: Arc<ServerConfig>,
    presented: &Mutex<Vec<String>>,
) -> std::io::Result<()> {
    let head = read_head(&mut stream);
    if !head.starts_with(&format!("CONNECT {HOST}:")) {
        return answer(&head, stream, presented);
    }
    stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    let mut stream = StreamOwned::new(ServerConnection::new(tls).unwrap(), stream);
    answer(&read_head(&mut stream), stream, presented)
}

fn answer(head: &str, mut stream: impl Read + Write, presented: &Mutex<Vec<String>>) -> std::io::Result<()> {
    let head = head.to_ascii_lowercase();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    stream.read_exact(&mut body)?;
    let request: Value = serde_json::from_slice(&body).unwrap_or_default();

    let mut presented = presented.lock().unwrap();
    let (status, reply) = match request["refresh_token"].as_str().filter(|given| !given.is_empty()) {
        None => (404, json!({})),
        Some(given) => {
            presented.push(given.to_owned());
            let next = presented.len();
            let (access, refresh) = (access_token(next), refresh_token(next));
            let issued = json!({
                "access_token": access, "id_token": access, "refresh_token": refresh, "expires_in": 36000,
                "scope": "user:inference user:profile",
            });
            if given == refresh_token(next - 1) {
                (200, issued)
            } else {
                (400, json!({"error": "invalid_grant"}))
            }
        }
    };
    let reply = reply.to_string();
    let headers =
        format!("Content-Type: application/json\r\nContent-Length: {}\r\nConnection: close", reply.len());
    write!(stream, "HTTP/1.1 {status} Answer\r\n{headers}\r\n\r\n{reply}")?;
    stream.flush()
}
