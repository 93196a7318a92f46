//! Telegram's Bot API, by long polling.

mod message;

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use muster_api::Secret;
use reqwest::multipart::Form;
use reqwest::{Client, RequestBuilder};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use self::message::{Handle, Message, User};
use super::{Fault, File, Identity, Inbox, Place, RemoteFile, Result, Transport, http, media};

const POLL: Duration = Duration::from_secs(30);
const MAX_PHOTO_BYTES: usize = 10_000_000;

pub struct Telegram {
    client: Client,
    root: Url,
    token: Secret,
    /// Asking from here on is what acknowledges the updates before.
    next_update: AtomicI64,
}

#[derive(Serialize, Deserialize)]
struct Address {
    chat_id: i64,
    /// A forum's topic.
    message_thread_id: Option<i64>,
    /// In a group, the message that is being answered.
    reply_to: Option<i64>,
}

impl Address {
    fn parameters(&self) -> Vec<(&'static str, Value)> {
        let reply = |id| json!({ "message_id": id, "allow_sending_without_reply": true });
        let mut parameters = vec![("chat_id", self.chat_id.into())];
        parameters.extend(self.message_thread_id.map(|id| ("message_thread_id", id.into())));
        parameters.extend(self.reply_to.map(|id| ("reply_parameters", reply(id))));
        parameters
    }
}

impl Telegram {
    pub fn new(token: &Secret, base: Option<&Url>) -> Result<Self> {
        // It becomes part of every address.
        let is_plain = |it: char| it.is_ascii_alphanumeric() || ":_-".contains(it);
        let token = token.expose().trim();
        if !token.contains(':') || !token.chars().all(is_plain) {
            return Err(Fault::Rejected("a bot token from BotFather looks like 123456:ABC-def".into()));
        }
        let root = http::root(base, "https://api.telegram.org");
        Ok(Self { client: http::client(&root)?, root, token: token.into(), next_update: AtomicI64::new(0) })
    }

    fn url(&self, prefix: &str, path: &str) -> String {
        format!("{}/{prefix}{}/{path}", self.root.as_str().trim_end_matches('/'), self.token.expose())
    }

    fn method(&self, name: &str) -> RequestBuilder {
        self.client.post(self.url("bot", name))
    }

    async fn me(&self) -> Result<User> {
        call(self.method("getMe")).await
    }

    /// A group that has become a supergroup has a new id, and new ids for its messages.
    async fn deliver(&self, to: &Address, request: impl Fn(&Address) -> RequestBuilder) -> Result<()> {
        let reply = ask::<IgnoredAny>(request(to)).await?;
        let Some(chat_id) = reply.parameters["migrate_to_chat_id"].as_i64() else {
            return reply.outcome().map(drop);
        };
        call::<IgnoredAny>(request(&Address { chat_id, message_thread_id: None, reply_to: None }))
            .await
            .map(drop)
    }

    async fn upload(&self, method: &str, field: &'static str, to: &Address, file: &File) -> Result<()> {
        let request = |to: &Address| {
            let fields = to.parameters().into_iter();
            let form = fields.fold(Form::new(), |form, (name, value)| form.text(name, value.to_string()));
            self.method(method).multipart(form.part(field, media::part(file)))
        };
        self.deliver(to, request).await
    }
}

#[async_trait]
impl Transport for Telegram {
    async fn check(&self) -> Result<Identity> {
        let me = self.me().await?;
        Ok(Identity { id: me.id.to_string(), name: me.username.unwrap_or(me.first_name) })
    }

    async fn listen(&self, inbox: &dyn Inbox) -> Result<()> {
        #[derive(Deserialize)]
        struct Update {
            update_id: i64,
            /// Read apart, so that one odd message cannot hold up the rest.
            #[serde(default)]
            message: Value,
        }
        let me = self.me().await?;
        // The first poll returns at once, to learn whether polling works.
        let mut wait = Duration::ZERO;
        loop {
            let offset = self.next_update.load(Ordering::Relaxed);
            let poll = json!({ "offset": offset, "timeout": wait.as_secs(), "allowed_updates": ["message"] });
            let updates: Vec<Update> =
                call(self.method("getUpdates").json(&poll).timeout(wait + POLL)).await?;
            if wait.is_zero() {
                inbox.connected().await;
                wait = POLL;
            }
            // After a quiet week the numbers start anywhere, so a confirmed offset is not kept.
            self.next_update.store(0, Ordering::Relaxed);
            for update in updates {
                if let Some(message) =
                    Message::deserialize(update.message).ok().and_then(|it| it.inbound(&me))
                {
                    inbox.receive(message).await?;
                }
                self.next_update.store(update.update_id + 1, Ordering::Relaxed);
            }
        }
    }

    async fn send(&self, to: &Place, part: &str, _key: &str) -> Result<()> {
        let request = |to: &Address| {
            let mut message = Value::from_iter(to.parameters());
            message["text"] = part.into();
            message["parse_mode"] = "HTML".into();
            message["link_preview_options"] = json!({ "is_disabled": true });
            self.method("sendMessage").json(&message)
        };
        let to = to.read()?;
        self.deliver(&to, request).await
    }

    async fn send_file(&self, to: &Place, file: &File, _key: &str) -> Result<()> {
        let to = to.read()?;
        if matches!(&*file.content_type, "image/png" | "image/jpeg") && file.bytes.len() <= MAX_PHOTO_BYTES {
            match self.upload("sendPhoto", "photo", &to, file).await {
                // A photo's shape has limits that a document's has not.
                Err(Fault::Permanent(_)) => {}
                sent => return sent,
            }
        }
        self.upload("sendDocument", "document", &to, file).await
    }

    async fn download(&self, file: &RemoteFile, limit: usize) -> Result<File> {
        #[derive(Deserialize)]
        struct Stored {
            file_path: String,
        }
        let Handle { file_id, content_type } = Place(file.handle.clone()).read()?;
        let stored: Stored = call(self.method("getFile").json(&json!({ "file_id": file_id }))).await?;
        let response = self.client.get(self.url("file/bot", &stored.file_path)).send().await?;
        Ok(File { name: file.name.clone(), content_type, bytes: http::bytes(response, limit).await? })
    }
}

#[derive(Deserialize)]
struct Reply<T> {
    result: Option<T>,
    #[serde(default)]
    description: String,
    #[serde(default)]
    parameters: Value,
    #[serde(skip)]
    status: u16,
}

impl<T> Reply<T> {
    fn outcome(self) -> Result<T> {
        let Self { result, description, parameters, status } = self;
        result.ok_or_else(|| match status {
            401 | 404 => Fault::Rejected("Telegram does not know the bot token".into()),
            409 => Fault::Passing(format!("another program takes this bot's messages ({description})")),
            429 => Fault::RateLimited(
                parameters["retry_after"].as_u64().map_or(http::PAUSE, Duration::from_secs),
            ),
            _ => Fault::Permanent(format!("Telegram answered: {description}")),
        })
    }
}

async fn call<T: DeserializeOwned>(request: RequestBuilder) -> Result<T> {
    ask(request).await?.outcome()
}

async fn ask<T: DeserializeOwned>(request: RequestBuilder) -> Result<Reply<T>> {
    let response = request.send().await?;
    let status = response.status().as_u16();
    let reply = match status {
        413 => return Err(Fault::Permanent("it is too large for Telegram".into())),
        // The delay is in the body.
        429 => http::json(response).await?,
        _ => http::json(http::screen(response)?).await?,
    };
    Ok(Reply { status, ..reply })
}
