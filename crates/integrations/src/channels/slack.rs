//! Slack's Web API, with events over Socket Mode.

mod event;

use std::collections::HashMap;
use std::time::Duration;

use async_trait::async_trait;
use muster_api::Secret;
use reqwest::header::CONTENT_TYPE;
use reqwest::multipart::{Form, Part};
use reqwest::{Client, RequestBuilder};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::socket::Socket;
use super::{Fault, File, Identity, Inbox, Place, RemoteFile, Result, Sender, Transport, http};

/// Slack sends an event again if it is not acknowledged in three seconds.
const NAME_TIMEOUT: Duration = Duration::from_secs(1);

pub struct Slack {
    client: Client,
    root: Url,
    bot_token: Secret,
    app_token: Secret,
}

#[derive(Serialize, Deserialize)]
struct Address {
    channel: String,
    thread_ts: Option<String>,
}

/// A download's type is no guide, as a refusal is a web page too.
#[derive(Serialize, Deserialize)]
struct Handle {
    url: Url,
    content_type: String,
}

#[derive(Deserialize)]
struct Me {
    team_id: String,
    user_id: String,
    user: String,
}

impl Slack {
    pub fn new(bot_token: &Secret, app_token: &Secret, base: Option<&Url>) -> Result<Self> {
        let token = |token: &Secret, prefix, name| match token.expose().trim() {
            token if token.starts_with(prefix) && token.chars().all(|it| it.is_ascii_graphic()) => {
                Ok(token.into())
            }
            _ => Err(Fault::Rejected(format!("Slack's {name} starts with {prefix} and has no spaces"))),
        };
        let root = http::root(base, "https://slack.com");
        Ok(Self {
            bot_token: token(bot_token, "xoxb-", "bot token")?,
            app_token: token(app_token, "xapp-", "app-level token")?,
            client: http::client(&root)?,
            root,
        })
    }

    fn request(&self, token: &Secret, method: &str) -> RequestBuilder {
        let root = self.root.as_str().trim_end_matches('/');
        self.client.post(format!("{root}/api/{method}")).bearer_auth(token.expose())
    }

    /// Every method takes a form, and only some take JSON.
    async fn call<T: DeserializeOwned>(&self, method: &str, arguments: Value) -> Result<T> {
        let Value::Object(mut form) = arguments else { unreachable!("arguments have names") };
        form.retain(|_, value| !value.is_null());
        read(self.request(&self.bot_token, method).form(&form), "bot token").await
    }

    async fn me(&self) -> Result<Me> {
        self.call("auth.test", json!({})).await
    }

    async fn socket_url(&self) -> Result<String> {
        #[derive(Deserialize)]
        struct Opened {
            url: String,
        }
        let request = self.request(&self.app_token, "apps.connections.open");
        match read::<Opened>(request, "app-level token").await {
            Err(Fault::Permanent(why)) => Err(Fault::Rejected(why)),
            opened => Ok(opened?.url),
        }
    }

    async fn name(&self, sender: &Sender) -> Option<String> {
        let asked = self.call::<Value>("users.info", json!({ "user": sender.id.rsplit(':').next() }));
        let user = &tokio::time::timeout(NAME_TIMEOUT, asked).await.ok()?.ok()?["user"];
        user["real_name"].as_str().or(user["name"].as_str()).map(Into::into)
    }

    /// In a channel that is shared with another organization, an event gives only a file's id.
    async fn describe_files(&self, payload: &mut Value) -> Result<()> {
        let files = payload.pointer_mut("/event/files").and_then(Value::as_array_mut).into_iter().flatten();
        for file in files {
            if file["file_access"] == "check_file_info" {
                match self.call::<Value>("files.info", json!({ "file": file["id"] })).await {
                    Ok(mut info) => *file = info["file"].take(),
                    Err(Fault::Permanent(why)) => tracing::warn!("a file from Slack is left out: {why}"),
                    Err(fault) => return Err(fault),
                }
            }
        }
        Ok(())
    }

    /// A file that is only linked from a message is elsewhere, and must not be sent the token.
    fn hosts(&self, url: &Url) -> bool {
        let is_below_root = url.host_str().zip(self.root.host_str()).is_some_and(|(host, root)| {
            host.strip_suffix(root).is_some_and(|subdomain| subdomain.ends_with('.'))
        });
        url.origin() == self.root.origin() || (url.scheme() == "https" && is_below_root)
    }
}

#[async_trait]
impl Transport for Slack {
    async fn check(&self) -> Result<Identity> {
        let Me { team_id, user_id, user } = self.me().await?;
        self.socket_url().await?;
        Ok(Identity { id: format!("{team_id}:{user_id}"), name: user })
    }

    async fn listen(&self, inbox: &dyn Inbox) -> Result<()> {
        let me = self.me().await?;
        let mut socket = Socket::open(&self.client, &self.socket_url().await?).await?;
        let mut names: HashMap<String, String> = HashMap::new();
        loop {
            let frame = socket.next_json().await?;
            let mut payload = frame["payload"].clone();
            let mut ack = json!({ "envelope_id": frame["envelope_id"] });
            let message = match frame["type"].as_str().unwrap_or_default() {
                "hello" => {
                    inbox.connected().await;
                    continue;
                }
                "disconnect" if frame["reason"] == "link_disabled" => {
                    return Err(Fault::Passing("Socket Mode is off in the Slack app's settings".into()));
                }
                "disconnect" => return Ok(()),
                "events_api" => {
                    self.describe_files(&mut payload).await?;
                    event::message(&payload["event"], &me)
                }
                "slash_commands" => {
                    // Otherwise nobody sees what was asked.
                    ack["payload"] = json!({ "response_type": "in_channel" });
                    event::command(&payload, &me)
                }
                _ => None,
            };
            if let Some(mut message) = message {
                let sender = &mut message.sender;
                if !names.contains_key(&sender.id) {
                    let name = self.name(sender).await.unwrap_or_else(|| sender.name.clone());
                    names.insert(sender.id.clone(), name);
                }
                sender.name.clone_from(&names[&sender.id]);
                inbox.receive(message).await?;
            }
            if ack["envelope_id"].is_string() {
                socket.send(ack.to_string()).await?;
            }
        }
    }

    async fn send(&self, to: &Place, part: &str, _key: &str) -> Result<()> {
        let Address { channel, thread_ts } = to.read()?;
        let message = json!({
            "channel": channel,
            "thread_ts": thread_ts,
            "text": part,
            "link_names": false,
            "unfurl_links": false,
            "unfurl_media": false,
        });
        self.call::<IgnoredAny>("chat.postMessage", message).await.map(drop)
    }

    async fn send_file(&self, to: &Place, file: &File, _key: &str) -> Result<()> {
        #[derive(Deserialize)]
        struct Slot {
            file_id: String,
            upload_url: String,
        }
        let Address { channel, thread_ts } = to.read()?;
        let length = file.bytes.len() as u64;
        let wanted = json!({ "filename": file.name, "length": length });
        let Slot { file_id, upload_url } = self.call("files.getUploadURLExternal", wanted).await?;

        let part = Part::stream_with_length(file.bytes.clone(), length).file_name(file.name.clone());
        let upload = self.client.post(upload_url).multipart(Form::new().part("body", part));
        http::screen(upload.send().await?)?.error_for_status()?;

        let files = json!([{ "id": file_id, "title": file.name }]).to_string();
        let shared = json!({ "files": files, "channel_id": channel, "thread_ts": thread_ts });
        self.call::<IgnoredAny>("files.completeUploadExternal", shared).await.map(drop)
    }

    async fn download(&self, file: &RemoteFile, limit: usize) -> Result<File> {
        let Handle { url, content_type } = Place(file.handle.clone()).read()?;
        if !self.hosts(&url) {
            return Err(Fault::Permanent("the file is not stored in Slack".into()));
        }
        let response = self.client.get(url).bearer_auth(self.bot_token.expose()).send().await?;
        let is_page =
            response.headers().get(CONTENT_TYPE).is_some_and(|it| it.as_bytes().starts_with(b"text/html"));
        let bytes = http::bytes(response, limit).await?;
        if is_page && content_type != "text/html" {
            return Err(Fault::Permanent(
                "Slack withheld the file: the app needs the files:read scope".into(),
            ));
        }
        Ok(File { name: file.name.clone(), content_type, bytes })
    }
}

async fn read<T: DeserializeOwned>(request: RequestBuilder, token_name: &str) -> Result<T> {
    let reply: Value = http::json(http::screen(request.send().await?)?).await?;
    if reply["ok"] == true {
        return T::deserialize(reply).map_err(|_| unreadable());
    }
    Err(match reply["error"].as_str().ok_or_else(unreadable)? {
        "ratelimited" | "rate_limited" => Fault::RateLimited(http::PAUSE),
        error @ ("not_authed"
        | "invalid_auth"
        | "account_inactive"
        | "token_revoked"
        | "token_expired"
        | "not_allowed_token_type"
        | "team_disabled"
        | "user_removed_from_team") => Fault::Rejected(format!("Slack refused the {token_name} ({error})")),
        "missing_scope" => {
            let scope = reply["needed"].as_str().unwrap_or("right");
            Fault::Permanent(format!("the {token_name} lacks Slack's {scope} scope"))
        }
        error @ ("internal_error"
        | "fatal_error"
        | "service_unavailable"
        | "request_timeout"
        | "team_added_to_org") => Fault::Passing(format!("Slack answered {error}")),
        error => Fault::Permanent(format!("Slack answered {error}")),
    })
}

fn unreadable() -> Fault {
    Fault::Passing("Slack's answer cannot be read".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_token_goes_only_to_slack() {
        let slack = Slack::new(&"xoxb-1".into(), &" xapp-1\n".into(), None).unwrap();
        let hosts = |url: &str| slack.hosts(&url.parse().unwrap());
        assert!(hosts("https://files.slack.com/files-pri/T1-F1/a.png"));
        for url in ["http://files.slack.com/a", "https://notslack.com/a", "https://slack.com.example.org/a"] {
            assert!(!hosts(url), "{url}");
        }
    }

    #[test]
    fn swapped_tokens_are_named() {
        let fault = Slack::new(&"xapp-1".into(), &"xoxb-1".into(), None).err().unwrap();
        assert_eq!(fault, Fault::Rejected("Slack's bot token starts with xoxb- and has no spaces".into()));
    }
}
