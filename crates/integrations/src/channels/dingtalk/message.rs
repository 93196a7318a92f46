//! What a person wrote, out of a robot's message callback.

use serde_json::Value;

use super::Address;
use crate::channels::{Inbound, Place, RemoteFile, Sender, media, mention};

/// `None` for whatever is not a colleague's message to the robot.
pub fn inbound(data: &Value) -> Option<Inbound> {
    let field = |name: &str| data[name].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    // People of other organisations have no staff id, and the robot cannot write to them.
    let (person, conversation) = (field("senderStaffId")?, field("conversationId")?);
    let direct = data["conversationType"] == "1";
    if !direct && data["isInAtList"] == false {
        return None;
    }

    let content = &data["content"];
    let elements = content["richText"].as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
    let (text, unnamed) = match data["msgtype"].as_str()? {
        "richText" => (rich_text(elements, direct), media::PICTURE),
        "audio" => (content["recognition"].as_str().unwrap_or_default().to_owned(), "voice.amr"),
        "video" => (String::new(), "video.mp4"),
        _ => (data["text"]["content"].as_str().unwrap_or_default().to_owned(), media::PICTURE),
    };
    let file = |element: &Value| {
        let name = element["fileName"].as_str().unwrap_or(unnamed).to_owned();
        Some(RemoteFile { name, handle: element["downloadCode"].as_str()?.to_owned() })
    };
    let address = if direct { Address::Person(person.clone()) } else { Address::Group(conversation.clone()) };
    Some(Inbound {
        id: field("msgId")?,
        conversation,
        outer_conversation: None,
        direct,
        sender: Sender { name: field("senderNick").unwrap_or_else(|| person.clone()), id: person },
        text: text.trim().to_owned(),
        quoted: data["text"]["repliedMsg"]["content"]["text"].as_str().map(str::to_owned),
        files: elements.iter().filter_map(file).collect(),
        place: Place::of(&address),
    })
}

/// DingTalk takes the mention out of plain text, but leaves it in rich text.
fn rich_text(elements: &[Value], direct: bool) -> String {
    let text: String = elements.iter().filter_map(|element| element["text"].as_str()).collect();
    if direct { text } else { mention::without_leading(&text).to_owned() }
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::{mutated_json, seeded};
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn speech_and_quotations_are_read_and_strangers_are_not() {
        let mut data = json!({
            "msgId": "m1", "senderStaffId": "ann", "conversationId": "c1", "conversationType": "1",
            "msgtype": "audio", "content": { "downloadCode": "d1", "recognition": "登录坏了" },
        });
        let spoken = inbound(&data).unwrap();
        assert_eq!((&*spoken.text, &*spoken.files[0].name), ("登录坏了", "voice.amr"));

        data["msgtype"] = "text".into();
        data["text"] = json!({ "content": " Why?", "repliedMsg": { "content": { "text": "It failed." } } });
        let reply = inbound(&data).unwrap();
        assert_eq!((&*reply.text, reply.quoted.as_deref()), ("Why?", Some("It failed.")));

        data["senderStaffId"] = "".into();
        assert!(inbound(&data).is_none());
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_damaged_message_is_heard_only_as_from_its_sender(
            data in mutated_json(json!({
                "msgId": "m1", "senderStaffId": "ann", "conversationId": "c1", "conversationType": "2", "msgtype": "richText",
                "content": { "richText": [{ "text": "@Ada 登录" }, { "downloadCode": "d1" }] },
            })),
        ) {
            if let Some(message) = inbound(&data) {
                prop_assert!(!message.sender.id.is_empty() && data["senderStaffId"] == message.sender.id);
            }
        }
    }
}
