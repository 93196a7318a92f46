//! What a person wrote, out of an `aibot_msg_callback`.

use serde_json::Value;

use super::Address;
use crate::channels::{Inbound, Place, RemoteFile, Sender, media, mention};

/// WeCom passes on only what is addressed to the bot.
pub fn inbound(body: &Value) -> Option<Inbound> {
    let person = body["from"]["userid"].as_str()?.to_owned();
    let direct = body["chattype"] == "single";
    let chat = if direct { person.clone() } else { body["chatid"].as_str()?.to_owned() };
    let (text, quote) = (words(body), &body["quote"]);
    Some(Inbound {
        id: body["msgid"].as_str()?.to_owned(),
        // A person's id is chosen by their admin, and could be the same as a group's.
        conversation: format!("{}:{chat}", if direct { "single" } else { "group" }),
        outer_conversation: None,
        direct,
        sender: Sender { name: person.clone(), id: person },
        text: if direct { &text } else { mention::without_leading(&text) }.trim().to_owned(),
        quoted: Some(words(quote)).filter(|words| !words.is_empty()),
        // In a group, quoting a file is the only way to show it to the bot.
        files: items(body).chain(items(quote)).filter_map(file).collect(),
        place: Place::of(&Address { chat, direct }),
    })
}

/// The type and content of each part of a mixed message, or of a plain one.
fn items(message: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let items = message["mixed"]["msg_item"].as_array().map_or(std::slice::from_ref(message), Vec::as_slice);
    items.iter().filter_map(|item| item["msgtype"].as_str().map(|kind| (kind, &item[kind])))
}

/// Typed, or recognised in speech.
fn words(message: &Value) -> String {
    items(message).filter_map(|(_, content)| content["content"].as_str()).collect::<Vec<_>>().join("\n")
}

fn file((kind, content): (&str, &Value)) -> Option<RemoteFile> {
    let name = if kind == "image" { media::PICTURE } else { kind };
    let (key, url) = (content["aeskey"].as_str().unwrap_or_default(), content["url"].as_str()?);
    Some(RemoteFile { name: name.to_owned(), handle: format!("{key} {url}") })
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::{mutated_json, seeded};
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_command_after_a_picture_is_still_first_and_a_quotation_comes_along() {
        let picture = |url| json!({ "msgtype": "image", "image": { "url": url, "aeskey": "k" } });
        let text = |content| json!({ "msgtype": "text", "text": { "content": content } });
        let message = inbound(&json!({
            "msgid": "m1", "chatid": "g1", "chattype": "group", "from": { "userid": "ann" },
            "msgtype": "mixed", "mixed": { "msg_item": [picture("a"), text("@Ada /issue 登录坏了")] },
            "quote": { "msgtype": "mixed", "mixed": { "msg_item": [text("Look"), picture("b")] } },
        }))
        .unwrap();
        assert_eq!((&*message.text, message.quoted.as_deref()), ("/issue 登录坏了", Some("Look")));
        assert_eq!(Vec::from_iter(message.files.iter().map(|file| &file.handle)), ["k a", "k b"]);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_damaged_message_is_heard_only_as_from_its_sender(
            body in mutated_json(json!({
                "msgid": "m1", "chatid": "g1", "chattype": "group", "from": { "userid": "ann" }, "msgtype": "mixed",
                "mixed": { "msg_item": [{ "msgtype": "text", "text": { "content": "@Ada\u{2005}登录" } }] },
                "quote": { "msgtype": "file", "file": { "url": "a", "aeskey": "k" } },
            })),
        ) {
            if let Some(message) = inbound(&body) {
                prop_assert_eq!(&body["from"]["userid"], &message.sender.id);
                prop_assert_eq!(message.direct, message.conversation.starts_with("single:"));
            }
        }
    }
}
