//! What a person wrote, out of an `im.message.receive_v1` event.

use std::cmp::Reverse;
use std::fmt::Write;

use serde::Deserialize;
use serde_json::Value;

use super::Address;
use crate::channels::{Inbound, Place, RemoteFile, Sender, media};

#[derive(Deserialize)]
struct Message {
    message_id: String,
    root_id: Option<String>,
    thread_id: Option<String>,
    chat_id: String,
    chat_type: String,
    message_type: String,
    /// JSON, in a shape that goes with the type.
    content: String,
    mentions: Option<Vec<Mention>>,
}

#[derive(Deserialize)]
struct Mention {
    /// What stands for it in the text, as `@_user_1`.
    key: String,
    id: Value,
    name: String,
}

/// `None` for whatever is not a person's message to the bot with the open id `bot`.
pub fn inbound(event: &Value, bot: &str) -> Option<Inbound> {
    let sender = &event["event"]["sender"];
    if event["header"]["event_type"] != "im.message.receive_v1" || sender["sender_type"] != "user" {
        return None;
    }
    let sender = sender["sender_id"]["open_id"].as_str()?.to_owned();
    let message = Message::deserialize(&event["event"]["message"]).ok()?;
    let mentions = message.mentions.unwrap_or_default();
    let direct = message.chat_type == "p2p";
    if !direct && !mentions.iter().any(|mention| mention.id["open_id"] == bot) {
        return None;
    }

    let mut body = Body { message: &message.message_id, text: String::new(), files: Vec::new() };
    body.read(&message.message_type, &serde_json::from_str(&message.content).ok()?);
    let Body { text, files, .. } = body;

    let is_threaded = !direct || message.thread_id.is_some_and(|id| !id.is_empty());
    let root = message.root_id.filter(|id| !id.is_empty()).unwrap_or_else(|| message.message_id.clone());
    let root = is_threaded.then_some(root);
    Some(Inbound {
        // One message may come as several events.
        id: message.message_id,
        conversation: root.clone().unwrap_or_else(|| message.chat_id.clone()),
        outer_conversation: root.is_some().then(|| message.chat_id.clone()),
        direct,
        sender: Sender { name: sender.clone(), id: sender },
        text: with_names(text, mentions, bot),
        quoted: None,
        files,
        place: Place::of(&Address { chat: message.chat_id, root }),
    })
}

fn with_names(mut text: String, mut mentions: Vec<Mention>, bot: &str) -> String {
    // `@_user_10` starts like `@_user_1`.
    mentions.sort_by_key(|mention| Reverse(mention.key.len()));
    for Mention { key, id, name } in mentions {
        text = if id["open_id"] == bot {
            text.replace(&format!("{key} "), "").replace(&key, "")
        } else {
            text.replace(&key, &format!("@{name}"))
        };
    }
    text.replace("@_all", "@all").trim().to_owned()
}

struct Body<'a> {
    message: &'a str,
    text: String,
    files: Vec<RemoteFile>,
}

impl Body<'_> {
    /// A message, or one element of a rich one.
    fn read(&mut self, kind: &str, content: &Value) {
        let field = |name: &str| content[name].as_str().unwrap_or_default();
        match kind {
            "post" => {
                self.text += field("title");
                for line in content["content"].as_array().into_iter().flatten() {
                    self.text.push('\n');
                    for element in line.as_array().into_iter().flatten() {
                        self.read(element["tag"].as_str().unwrap_or_default(), element);
                    }
                }
            }
            "image" | "img" => self.attach(media::PICTURE, field("image_key"), "image"),
            "file" | "media" => {
                self.attach(content["file_name"].as_str().unwrap_or("video.mp4"), field("file_key"), "file");
            }
            "audio" => self.attach("voice.opus", field("file_key"), "file"),
            "at" => self.text += field("user_id"),
            "a" => _ = write!(self.text, "[{}]({})", field("text"), field("href")),
            "code_block" => {
                let (language, code) = (field("language").to_lowercase(), field("text").trim_end());
                _ = write!(self.text, "```{language}\n{code}\n```");
            }
            _ => self.text += field("text"),
        }
    }

    fn attach(&mut self, name: &str, key: &str, kind: &str) {
        let handle = format!("{}/resources/{key}?type={kind}", self.message);
        self.files.push(RemoteFile { name: name.into(), handle });
    }
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::{mutated_json, seeded};
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn event(kind: &str, content: &Value) -> Value {
        let mention = |key, id, name| json!({ "key": key, "id": { "open_id": id }, "name": name });
        json!({
            "header": { "event_type": "im.message.receive_v1" },
            "event": {
                "sender": { "sender_type": "user", "sender_id": { "open_id": "ou_ann" } },
                "message": {
                    "message_id": "om_2", "chat_id": "oc_1", "chat_type": "group",
                    "message_type": kind, "content": content.to_string(),
                    "mentions": [mention("@_user_1", "ou_bot", "Ada"), mention("@_user_10", "ou_li", "李雷")],
                },
            },
        })
    }

    #[test]
    fn rich_text_becomes_markdown_with_its_pictures_and_names() {
        let content = json!({ "title": "", "content": [
            [{ "tag": "at", "user_id": "@_user_1" }, { "tag": "text", "text": " /issue Ask " },
             { "tag": "at", "user_id": "@_user_10" }],
            [{ "tag": "a", "text": "log", "href": "https://ci.example/1" }, { "tag": "img", "image_key": "img_1" }],
            [{ "tag": "code_block", "language": "GO", "text": "panic(1)\n" }],
        ] });
        let message = inbound(&event("post", &content), "ou_bot").unwrap();
        assert_eq!(message.text, "/issue Ask @李雷\n[log](https://ci.example/1)\n```go\npanic(1)\n```");
        assert_eq!(message.files[0].handle, "om_2/resources/img_1?type=image");
    }

    #[test]
    fn other_bots_and_what_is_said_to_them_are_left_alone() {
        let mut event = event("text", &json!({ "text": "@_user_1 hello" }));
        assert!(inbound(&event, "ou_bot").is_some());
        assert!(inbound(&event, "ou_another").is_none());
        event["event"]["sender"]["sender_type"] = "app".into();
        assert!(inbound(&event, "ou_bot").is_none());
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_damaged_event_is_heard_only_as_from_its_sender(
            event in mutated_json(json!({ "title": "A", "content": [[
                { "tag": "at", "user_id": "@_user_1" }, { "tag": "a", "text": "b", "href": "c" },
                { "tag": "img", "image_key": "d" }, { "tag": "code_block", "language": "GO", "text": "e" },
            ]] })).prop_flat_map(|content| mutated_json(event("post", &content))),
        ) {
            if let Some(message) = inbound(&event, "ou_bot") {
                prop_assert_eq!(&event["event"]["sender"]["sender_id"]["open_id"], &message.sender.id);
                prop_assert_eq!(&event["event"]["sender"]["sender_type"], "user");
            }
        }
    }
}
