//! Slack's events and slash commands, and what of them is meant for the bot.

use serde::Deserialize;
use serde_json::Value;

use super::{Address, Handle, Me};
use crate::channels::{Inbound, Place, RemoteFile, Sender};

#[derive(Deserialize)]
struct Event {
    #[serde(rename = "type")]
    kind: String,
    subtype: Option<String>,
    bot_id: Option<String>,
    edited: Option<Value>,
    user: String,
    channel: String,
    channel_type: Option<String>,
    ts: String,
    thread_ts: Option<String>,
    #[serde(default)]
    text: String,
    #[serde(default)]
    files: Vec<Value>,
}

#[derive(Deserialize)]
struct Command {
    command: String,
    text: String,
    user_id: String,
    channel_id: String,
    trigger_id: String,
}

pub fn message(event: &Value, me: &Me) -> Option<Inbound> {
    let event = Event::deserialize(event).ok()?;
    let direct = event.channel_type.as_deref() == Some("im");
    let is_for_me = event.kind == "app_mention" || (event.kind == "message" && direct);
    let is_said = matches!(event.subtype.as_deref(), None | Some("file_share" | "thread_broadcast"));
    if !is_for_me || !is_said || event.edited.is_some() || event.bot_id.is_some() || event.user == me.user_id
    {
        return None;
    }
    // In a channel the answer starts a thread.
    let thread_ts = event.thread_ts.or_else(|| (!direct).then(|| event.ts.clone()));
    let address = Address { channel: event.channel, thread_ts };
    let message = inbound(&event.ts, &address, direct, &event.user, &event.text, me);
    Some(Inbound { files: event.files.iter().filter_map(file).collect(), ..message })
}

/// It is no message, so it can have no thread.
pub fn command(payload: &Value, me: &Me) -> Option<Inbound> {
    let Command { command, text, user_id, channel_id, trigger_id } = Command::deserialize(payload).ok()?;
    let direct = channel_id.starts_with('D');
    let address = Address { channel: channel_id, thread_ts: None };
    Some(inbound(&trigger_id, &address, direct, &user_id, &format!("{command} {text}"), me))
}

fn inbound(id: &str, address: &Address, direct: bool, user: &str, text: &str, me: &Me) -> Inbound {
    let channel = &address.channel;
    Inbound {
        id: format!("{channel}:{id}"),
        conversation: address
            .thread_ts
            .as_ref()
            .map_or_else(|| channel.clone(), |ts| format!("{channel}:{ts}")),
        outer_conversation: address.thread_ts.is_some().then(|| channel.clone()),
        direct,
        // A user's id is unique only within a team.
        sender: Sender { id: format!("{}:{user}", me.team_id), name: user.to_owned() },
        text: markdown(text, &me.user_id),
        quoted: None,
        files: Vec::new(),
        place: Place::of(address),
    }
}

fn file(file: &Value) -> Option<RemoteFile> {
    let handle = Handle {
        url: file["url_private"].as_str()?.parse().ok()?,
        content_type: file["mimetype"].as_str().unwrap_or("application/octet-stream").to_owned(),
    };
    Some(RemoteFile {
        name: file["name"].as_str().unwrap_or("file").to_owned(),
        handle: Place::of(&handle).0,
    })
}

/// Undoes Slack's links and escapes, and drops the bot's mention.
fn markdown(text: &str, bot: &str) -> String {
    let mut pieces = text.split('<');
    let mut written = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (inside, rest) = piece.split_once('>').unwrap_or((piece, ""));
        let (target, label) = inside.split_once('|').unwrap_or((inside, ""));
        let name = |id| if label.is_empty() { id } else { label.trim_start_matches('@') };
        let shown = match target.split_at_checked(1) {
            Some(("@", id)) if id == bot => String::new(),
            Some(("@" | "!", id)) => format!("@{}", name(id)),
            Some(("#", id)) => format!("#{}", name(id)),
            _ if label.is_empty() => target.to_owned(),
            // Slack links whatever looks like an address, such as `main.rs`.
            _ if ["http://", "mailto:", ""].iter().any(|it| target.strip_prefix(it) == Some(label)) => {
                label.into()
            }
            _ => format!("[{label}]({target})"),
        };
        written.extend([&shown, rest]);
    }
    written.trim().replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::{assert_linear, mutated, seeded};
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn links_and_escapes_read_as_they_were_typed() {
        for (text, expected) in [
            ("<@UBOT> /issue a &lt;b&gt; &amp;lt; c", "/issue a <b> &lt; c"),
            ("ask <@U2> in <#C1|ops>, <!here> <!subteam^S1|@web>", "ask @U2 in #ops, @here @web"),
            ("fix <http://main.rs|main.rs> for <mailto:a@b.io|a@b.io>", "fix main.rs for a@b.io"),
            ("<https://x.io/?a=1&amp;b=2> <https://x.io|this>", "https://x.io/?a=1&b=2 [this](https://x.io)"),
        ] {
            assert_eq!(markdown(text, "UBOT"), expected);
        }
    }

    #[test]
    fn bots_edits_and_notices_are_not_heard() {
        let me = Me { team_id: "T1".into(), user_id: "UBOT".into(), user: "muster".into() };
        let said =
            json!({ "type": "message", "channel_type": "im", "channel": "D1", "user": "U1", "ts": "1.2" });
        assert!(message(&said, &me).is_some());
        for (field, value) in
            [("bot_id", "B2"), ("user", "UBOT"), ("subtype", "message_changed"), ("edited", "1")]
        {
            let mut event = said.clone();
            event[field] = value.into();
            assert_eq!(message(&event, &me), None, "{field}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn what_slack_has_escaped_comes_back_after_any_markup(markup in mutated(&[SAMPLE]), typed in mutated(&[SAMPLE])) {
            let escaped = typed.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            prop_assert_eq!(markdown(&format!("<@UBOT> {escaped}"), "UBOT"), typed.trim());
            let read = markdown(&format!("{markup}> {escaped}."), "UBOT");
            prop_assert!(read.ends_with(&format!("{}.", typed.trim_start())), "{read}");
        }
    }

    const SAMPLE: &str = "<@U2> in <#C1|ops>, <!here> &lt;a&gt; <https://x.io/?a&amp;b|this>";

    #[test]
    #[ignore = "it is timed"]
    fn cost_is_linear() {
        assert_linear(SAMPLE, |text| markdown(text, "UBOT"));
    }
}
