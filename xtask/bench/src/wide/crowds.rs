//! Many live streams, and many daemons.

use futures_util::future::{join_all, try_join_all};
use futures_util::{StreamExt, stream};
use muster_api::{EventQuery, LiveFrame};
use muster_testkit::{Client, Computer, DEADLINE, Socket};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::{Value, json};

use super::Wide;
use super::timing::{SAMPLES, timed};
use crate::burst::{self, INSTANT_CLAUDE};
use crate::connection::{items, text};
use crate::corpus::CLIENTS;

/// The usual soft limit is 1,024. What is started from now on inherits the new one.
pub fn allow_open_files() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).unwrap();
}

pub async fn open_streams(client: &Client, count: usize) -> Vec<Socket<LiveFrame>> {
    let open = async |_| {
        let mut stream = client.follow_events(&EventQuery::default()).await.unwrap();
        assert!(matches!(stream.next().await, Ok(Some(LiveFrame::Events(_)))));
        stream
    };
    stream::iter(0..count).map(open).buffer_unordered(CLIENTS).collect().await
}

impl Wide<'_> {
    pub async fn streams(&self) {
        let (client, count) = (self.computer.client(), self.sizes.streams);
        let issue = self.api.issue(json!({"title": "Watched"})).await;
        let opening = open_streams(&client, count);
        let mut streams: Vec<_> = self.once(&format!("Open {count} live streams"), opening).await;

        let mut samples = Vec::new();
        for _ in 0..SAMPLES {
            let content = &self.words.text(20);
            let heard = streams.iter_mut().map(|stream| {
                tokio::time::timeout(DEADLINE, async move {
                    loop {
                        let frame = stream.next().await.unwrap().expect("an open stream");
                        let LiveFrame::Events(page) = frame else { continue };
                        if page
                            .events
                            .iter()
                            .flat_map(|event| &event.comment)
                            .any(|said| said.content == *content)
                        {
                            break;
                        }
                    }
                })
            });
            let path = format!("/api/issues/{issue}/comments");
            let both = async {
                tokio::join!(self.api.post(&path, json!({"content": content})), try_join_all(heard))
            };
            let (took, (_, heard)) = timed(both).await;
            heard.expect("every stream to carry the comment");
            samples.push(took);
        }
        self.record_samples("A comment until all of them have it", samples);
    }

    /// Each is the real binary in a home of its own, and gets one of the imported agents.
    pub async fn daemons(&self) {
        let (api, count) = (self.api, self.sizes.daemons);
        let token = api.post("/api/join-tokens/reusable", json!({"name": "Bench"})).await["token"].take();
        let server = self.computer.profile().server_url;
        let computers: Vec<_> = (0..count).map(|_| Computer::new(self.binary)).collect();
        computers.iter().for_each(|computer| computer.home.add_program("claude", INSTANT_CLAUDE));
        let own = api.runtime("claude").await;
        let joined = |runtimes: &Value| -> Vec<Value> {
            let is_ready = |runtime: &&Value| runtime["key"] == "claude" && runtime["status"] == "online";
            items(runtimes)
                .iter()
                .filter(is_ready)
                .filter(|runtime| runtime["id"] != own["id"])
                .cloned()
                .collect()
        };
        let join = async {
            let start = |(number, computer): (usize, &Computer)| {
                let name = format!("machine-{number}");
                computer.daemon(&[
                    "--server-url",
                    server.as_str(),
                    "--join",
                    text(&token),
                    "--device-name",
                    &name,
                ])
            };
            let daemons: Vec<_> = computers.iter().enumerate().map(start).collect();
            (daemons, joined(&api.poll("/api/runtimes", |runtimes| joined(runtimes).len() == count).await))
        };
        let (_daemons, runtimes) = self.once(&format!("Start and enrol {count} daemons"), join).await;

        self.get("List their runtimes", "/api/runtimes", |all| assert_eq!(joined(all).len(), count)).await;
        let check = |all: &Value| {
            assert_eq!(items(all).iter().filter(|one| one["status"] == "online").count(), 1 + count)
        };
        self.get("List their machines", "/api/machines", check).await;
        self.cli("list machines", "machine list", check).await;

        let agents = api.get("/api/agents").await;
        let imported = items(&agents).iter().filter(|agent| text(&agent["name"]).starts_with("agent-"));
        let agents = join_all(imported.zip(&runtimes).map(async |(agent, runtime)| {
            api.put(&format!("/api/agents/{}", text(&agent["id"])), json!({"runtime_id": runtime["id"]}))
                .await
        }))
        .await;
        let took = burst::round(api, &Vec::from_iter(&agents)).await;
        self.record("A run on each at once, until all have ended", took);
    }
}
