use std::process::Command;

use serde::Deserialize;
use serde_json::Value;
use tempfile::TempDir;

use super::http;
use crate::{Service, eventually, free_port, install};

/// A mail server that keeps what it is sent.
pub struct Mailpit {
    pub smtp_url: String,
    /// Of its own web API.
    pub api_url: String,
    _service: Service,
    _folder: TempDir,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Mail {
    pub subject: String,
    pub text: String,
}

impl Mailpit {
    pub async fn start() -> Self {
        Self::start_on(free_port().unwrap()).await
    }

    pub async fn start_on(smtp_port: u16) -> Self {
        let mailpit = install::from_conda_forge("mailpit", "1.30.1", "mailpit").unwrap();
        let folder = TempDir::new().unwrap();
        let (smtp, web) = (format!("127.0.0.1:{smtp_port}"), format!("127.0.0.1:{}", free_port().unwrap()));
        let mut command = Command::new(mailpit);
        command.env_clear().env("TMPDIR", folder.path()).args(["--smtp", &smtp, "--listen", &web]);
        command.args(["--quiet", "--disable-version-check", "--smtp-disable-rdns"]);
        let service = Service::spawn(&mut command, folder.path().join("log"));
        for address in [&smtp, &web] {
            eventually("Mailpit to listen", async || tokio::net::TcpStream::connect(address).await.ok())
                .await;
        }
        Self {
            smtp_url: format!("smtp://{smtp}"),
            api_url: format!("http://{web}/api/v1"),
            _service: service,
            _folder: folder,
        }
    }

    /// Waits for the oldest mail to this address that has not been taken.
    pub async fn take(&self, to: &str) -> Mail {
        let id = eventually(&format!("mail to {to}"), async || self.unread(to).await.pop()).await;
        serde_json::from_value(self.get(&format!("message/{id}")).await).unwrap()
    }

    /// The ids of the mail to this address that has not been taken, newest first.
    pub async fn unread(&self, to: &str) -> Vec<String> {
        let list = self.get("messages?limit=1000").await;
        let is_wanted = |message: &&Value| message["Read"] == false && message["To"][0]["Address"] == to;
        let messages = list["messages"].as_array().unwrap().iter().filter(is_wanted);
        messages.map(|message| message["ID"].as_str().unwrap().to_owned()).collect()
    }

    async fn get(&self, path: &str) -> Value {
        http().get(format!("{}/{path}", self.api_url)).send().await.unwrap().json().await.unwrap()
    }
}
