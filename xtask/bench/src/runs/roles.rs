//! What Muster adds for a squad's leader and in a chat.

use std::time::Instant;

use muster_testkit::{AgentCli, Output, Repo, Request, Step};
use serde_json::json;

use super::{DESCRIPTION, FILES, RULES, Rig, added, first_turn};
use crate::connection::{items, text};
use crate::report::{Row, Unit};

const TASK: &str = "Export the orders as CSV";
const MEMBERS: [(&str, &str); 3] =
    [("API", "Routes and the schema"), ("UI", "The web app"), ("Reviewer", "Reads diffs")];
const QUESTIONS: [&str; 2] = ["How are totals rounded?", "And refunds?"];
const REPLY: &str = "I have had a look.";

impl Rig<'_> {
    /// None for Multica.
    pub async fn roles(&self, cli: &str) -> Vec<Row> {
        if !self.product.is_muster() {
            return Vec::new();
        }
        for cue in QUESTIONS.into_iter().chain([TASK]) {
            self.model.script(cue, [Step::say(REPLY)]);
        }
        let bare = [
            self.bare_turns(&[&format!("{TASK}\n\n{DESCRIPTION}")]).await,
            self.bare_turns(&QUESTIONS).await,
        ];
        let ours = [vec![self.leaders_turn().await], self.chats_turns().await];
        let (bare, ours) = (bare.concat(), ours.concat());
        assert!(bare.iter().chain(&ours).all(|turn| turn.contains(RULES)), "a request lacks AGENTS.md");
        assert!(bare[2].contains(REPLY) && ours[2].contains(REPLY), "a second turn did not resume the first");
        let names = ["A squad leader's first request", "A chat's first request", "A chat's second request"];
        let row = |(name, (bare, ours))| {
            let (added, note) = added(bare, ours);
            Row::unrivalled(format!("{name}, less the bare CLI's: {cli}"), added, Unit::Bytes).noting(note)
        };
        names.into_iter().zip(bare.iter().zip(&ours)).map(row).collect()
    }

    /// The first request for each prompt of one conversation.
    async fn bare_turns(&self, prompts: &[&str]) -> Vec<Request> {
        let (repo, mut turns) = (Repo::with_files(FILES), Vec::new());
        for &prompt in prompts {
            let (first, more) = match self.cli {
                _ if turns.is_empty() => (prompt, vec![]),
                AgentCli::Codex => ("resume", vec!["--last", prompt]),
                _ => (prompt, vec!["--continue"]),
            };
            let mut command = self.bare_home.bare(self.cli, first);
            command.args(more).current_dir(repo.path());
            let started = Instant::now();
            let output = Output::of(command).await;
            assert_eq!(output.stdout.trim(), REPLY, "{output:?}");
            turns.push(first_turn(&self.requests_since(started)).clone());
        }
        turns
    }

    async fn leaders_turn(&self) -> Request {
        let api = &self.site.api;
        let squad = api.post("/api/squads", json!({"name": "Orders", "leader_id": self.agent["id"]})).await;
        for (name, description) in MEMBERS {
            let agent =
                json!({"name": name, "description": description, "runtime_id": self.agent["runtime_id"]});
            let member =
                json!({"member_type": "agent", "member_id": api.post("/api/agents", agent).await["id"]});
            api.post(&format!("/api/squads/{}/members", text(&squad["id"])), member).await;
        }
        let issue = json!({
            "title": TASK, "description": DESCRIPTION, "project_id": self.project["id"],
            "assignee_type": "squad", "assignee_id": squad["id"],
        });
        let started = Instant::now();
        assert_eq!(api.completed(&api.issue(issue).await, 1).await["purpose"], "lead");
        let turn = first_turn(&self.requests_since(started)).clone();
        assert!(MEMBERS.iter().all(|(_, description)| turn.contains(description)), "the roster is missing");
        turn
    }

    async fn chats_turns(&self) -> Vec<Request> {
        let (api, mut turns) = (&self.site.api, Vec::new());
        let chat = json!({"agent_id": self.agent["id"], "project_id": self.project["id"]});
        let messages = format!("/api/chats/{}/messages", text(&api.post("/api/chats", chat).await["id"]));
        for question in QUESTIONS {
            let (started, count) = (Instant::now(), 2 * (turns.len() + 1));
            api.post(&messages, json!({"content": question})).await;
            assert_eq!(
                api.poll(&messages, |said| items(said).len() == count).await[count - 1]["content"],
                REPLY
            );
            turns.push(first_turn(&self.requests_since(started)).clone());
        }
        turns
    }
}
