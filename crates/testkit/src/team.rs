//! Short ways to set work up through the API, and to wait for it.

use muster_api::*;
use muster_client::Client;

use crate::eventually;

/// A workspace, as its owner uses it.
pub struct Team {
    pub client: Client,
}

impl Team {
    /// Waits until a daemon has the runtime online.
    pub async fn runtime(&self, key: &str) -> Runtime {
        eventually(&format!("the runtime {key} to be online"), async || {
            let mut runtimes = self.client.runtimes().await.ok()?.into_iter();
            runtimes.find(|runtime| runtime.key == key && runtime.status == Presence::Online)
        })
        .await
    }

    pub async fn agent(&self, name: &str, runtime: &str) -> Agent {
        let runtime_id = Some(self.runtime(runtime).await.id);
        let settings = AgentSettings { name: Some(name.into()), runtime_id, ..Default::default() };
        self.client.create_agent(&settings).await.unwrap()
    }

    /// `repository` is a URL or a path.
    pub async fn project(&self, repository: &str) -> Project {
        let resource = CreateResource {
            resource_type: ResourceType::GithubRepo,
            resource_ref: ResourceRef { url: repository.into(), ..Default::default() },
            label: None,
        };
        let project = CreateProject { title: "Shop".into(), resources: vec![resource], ..Default::default() };
        self.client.create_project(&project).await.unwrap()
    }

    /// Creates an issue for `agent`, and gives its key.
    pub async fn assign(&self, title: &str, agent: &Agent, project: Option<&Project>) -> String {
        let issue = CreateIssue {
            title: title.into(),
            assignee_type: Some(ActorType::Agent),
            assignee_id: Some(agent.id.into()),
            project_id: project.map(|project| project.id),
            ..Default::default()
        };
        self.client.create_issue(&issue).await.unwrap().identifier
    }

    pub async fn issue(&self, key: &str) -> Issue {
        self.client.issue(key).await.unwrap()
    }

    pub async fn comment(&self, key: &str, content: &str) -> Comment {
        let comment = CreateComment { content: content.into(), ..Default::default() };
        self.client.add_comment(key, &comment).await.unwrap()
    }

    pub async fn comments(&self, key: &str) -> Vec<Comment> {
        self.client.comments(key).await.unwrap().items
    }

    /// Oldest first.
    pub async fn runs(&self, key: &str) -> Vec<Run> {
        self.client.issue_runs(key).await.unwrap().into_iter().rev().collect()
    }

    /// Waits until the issue's run `number`, counting from 1, is as `wanted`.
    pub async fn run_where(&self, key: &str, number: usize, wanted: impl Fn(&Run) -> bool) -> Run {
        let probe = async || self.runs(key).await.into_iter().nth(number - 1).filter(&wanted);
        eventually(&format!("run {number} of {key}"), probe).await
    }

    /// Waits until the issue's run `number`, counting from 1, has ended in any way.
    pub async fn ended(&self, key: &str, number: usize) -> Run {
        self.run_where(key, number, |run| !run.status.is_active()).await
    }

    /// As [`Self::ended`], and the run must have completed.
    pub async fn completed(&self, key: &str, number: usize) -> Run {
        let run = self.ended(key, number).await;
        assert_eq!(run.status, RunStatus::Completed, "{run:#?}\n{:#?}", self.steps(&run).await);
        run
    }

    pub async fn steps(&self, run: &Run) -> Vec<Step> {
        let messages = self.client.messages(run.id, &MessageQuery::default()).await.unwrap();
        messages.items.into_iter().map(|message| message.step).collect()
    }

    /// Waits until the agent of run `number` has said `text`, or a command of its has printed it.
    pub async fn run_printing(&self, key: &str, number: usize, text: &str) -> Run {
        let printed = |step: &Step| {
            let said = step.content.iter().filter(|_| step.kind == MessageType::Text);
            said.chain(&step.output).any(|printed| printed.contains(text))
        };
        eventually(&format!("run {number} of {key} to print {text:?}"), async || {
            let run = self.runs(key).await.into_iter().nth(number - 1)?;
            let steps = self.steps(&run).await;
            assert!(run.status != RunStatus::Failed, "{run:#?}\n{steps:#?}");
            steps.iter().find(|step| printed(step))?;
            // It may have started only after it was read.
            Some(self.client.run(run.id).await.unwrap())
        })
        .await
    }
}
