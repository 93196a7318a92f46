//! The API as a patient person uses it: whatever gets no answer is asked again.

use std::cell::Cell;

use muster_api::*;
use muster_client::{Client, Error};
use muster_testkit::eventually;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::installation::Installation;
use crate::wire::Wire;

pub struct People {
    pub client: Client,
    agent: AgentId,
    project: ProjectId,
    http: reqwest::Client,
    token: Secret,
    cues: Cell<u32>,
    _wire: Wire,
}

impl People {
    /// With an agent that runs on any of the machines, and a project that pushes after each run.
    pub async fn settle_in(installation: &Installation) -> Self {
        let office = &installation.servers[0].computer;
        let (team, profile) = (office.team(), office.profile());
        let mut runtimes = team.client.runtimes().await.unwrap().into_iter().map(|runtime| runtime.id);
        let settings = AgentSettings {
            name: Some("Builder".into()),
            runtime_id: runtimes.next(),
            other_runtime_ids: Some(runtimes.collect()),
            ..AgentSettings::default()
        };
        let agent = team.client.create_agent(&settings).await.unwrap().id;
        let project = team.project(&installation.remote.url()).await.id;
        office.run(&["project", "update", &project.to_string(), "--publish", "after_run"]).await;

        let wire = Wire::to(installation.addresses.subscribe()).await;
        let client = Client::new(wire.url.clone()).unwrap().with_token(profile.token.clone());
        Self {
            client: client.in_workspace(profile.workspace_id),
            agent,
            project,
            http: reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap(),
            token: profile.token,
            cues: Cell::new(0),
            _wire: wire,
        }
    }

    /// A word that no other write holds, and that the agent repeats once it has been told it.
    pub fn new_cue(&self) -> String {
        format!("cue-{}", self.cues.replace(self.cues.get() + 1))
    }

    pub async fn assign(&self, title: String, priority: Priority) -> Issue {
        let issue = CreateIssue {
            title,
            priority: Some(priority),
            assignee_type: Some(ActorType::Agent),
            assignee_id: Some(self.agent.into()),
            project_id: Some(self.project),
            // A write that was stored twice must show.
            allow_duplicate: true,
            ..CreateIssue::default()
        };
        self.create("api/issues", &issue).await
    }

    pub async fn comment(&self, issue: &str, content: String) -> Comment {
        let comment = CreateComment { content, ..CreateComment::default() };
        self.create(&format!("api/issues/{issue}/comments"), &comment).await
    }

    /// Oldest first. An issue that has been lost has none.
    pub async fn runs(&self, issue: &str) -> Vec<Run> {
        let runs = self.ask(async |client| client.issue_runs(issue).await).await;
        runs.into_iter().flatten().rev().collect()
    }

    /// `None` if the server says that there is no such thing.
    pub async fn ask<T>(&self, question: impl AsyncFn(&Client) -> Result<T, Error>) -> Option<T> {
        let answer = async || match question(&self.client).await {
            Ok(answer) => Some(Some(answer)),
            Err(Error::Network { .. }) => None,
            Err(error) if error.status() == Some(404) => Some(None),
            Err(error) => panic!("{error:?}"),
        };
        eventually("a server to answer", answer).await
    }

    /// Repeats the request, with one idempotency key, until it is acknowledged.
    async fn create<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> T {
        let key = RequestId::random().to_string();
        let reply = async || {
            let request = self.http.post(self.client.server().join(path).unwrap()).json(body);
            let request = request.bearer_auth(self.token.expose()).header("Idempotency-Key", &key);
            let request = request.header("X-Workspace-ID", self.client.workspace_id()?.to_string());
            request.send().await.ok()?.text().await.ok()
        };
        let reply = eventually("a server to take a write", reply).await;
        serde_json::from_str(&reply).unwrap_or_else(|_| panic!("{path} was refused: {reply}"))
    }
}
