//! A squad of real Claude Code and real Codex, on the scripted model.

use muster_api::{CommentType, Issue, Run, RunStatus};
use muster_testkit::{AgentCli, Computer, Gate, Model, Repo, Service, Step, Team, eventually};

use super::{FILES, MUSTER};

const TITLE: &str = "Add CSV export to the orders page";
const KEY: &str = "MUS-1";
const DELEGATE: &str = "muster squad delegate --to 'API Builder' 'Add the endpoint' --to 'UI Builder' 'Add the button' \
                        --reason 'The two halves are independent'";

struct Crew {
    _up: Service,
    _computer: Computer,
    team: Team,
    repo: Repo,
}

/// The leader and the API builder use one CLI, and the others the other.
async fn assign_to_squad([ours, theirs]: [(AgentCli, &Model); 2]) -> Crew {
    let mut computer = Computer::new(MUSTER);
    for (cli, model) in [ours, theirs] {
        computer.home.install(cli, model);
    }
    let (up, repo) = (computer.up(&[]).await, Repo::with_files(FILES));
    computer.run(&["project", "create", "--title", "Shop", "--repo", repo.location()]).await;
    let team = computer.team();
    team.agent("Leader", ours.0.name()).await;
    computer.run(&["squad", "create", "--name", "Orders", "--leader", "Leader"]).await;
    for (name, cli, role) in [
        ("API Builder", ours.0, "backend"),
        ("UI Builder", theirs.0, "frontend"),
        ("Reviewer", theirs.0, "review"),
    ] {
        team.agent(name, cli.name()).await;
        computer.run(&["squad", "member", "add", "Orders", "--member", name, "--role", role]).await;
    }
    let issue: Issue = computer
        .json(&["issue", "create", "--title", TITLE, "--project", "Shop", "--assignee", "Orders"])
        .await;
    assert_eq!(issue.identifier, KEY);
    Crew { _up: up, _computer: computer, team, repo }
}

impl Crew {
    /// The issue's runs, once none is left.
    async fn at_rest(&self) -> Vec<Run> {
        eventually("the squad to come to rest", async || {
            let runs = self.team.runs(KEY).await;
            runs.iter().all(|run| !run.status.is_active()).then_some(runs)
        })
        .await
    }
}

fn names(runs: &[Run]) -> Vec<&str> {
    runs.iter().map(|run| &*run.agent_name).collect()
}

/// One model for each CLI, so that a cue tells its two agents apart.
async fn a_squad_builds_on_two_branches(leaders: AgentCli, others: AgentCli) {
    let (ours, theirs, api, ui) = (Model::start(), Model::start(), Gate::default(), Gate::default());
    ours.script(
        TITLE,
        [
            Step::shell("echo mine > leader.txt; echo 2 > price; git commit -qam 'By the leader'; echo \"price=$(cat price)\""),
            Step::shell(DELEGATE),
            Step::say("Delegated."),
        ],
    );
    ours.script(
        "Add the endpoint",
        [
            Step::hold(&api),
            Step::shell("echo 'GET /orders.csv' > api.txt"),
            Step::say("The endpoint is there."),
        ],
    );
    theirs.script(
        "Add the button",
        [Step::hold(&ui), Step::shell("echo '<button>CSV' > ui.txt"), Step::say("The button is there.")],
    );
    ours.script(
        "UI Builder finished",
        [
            Step::shell("muster squad delegate --to Reviewer 'Read both branches' --reason 'Both are in'"),
            Step::say("Delegated."),
        ],
    );
    theirs.script(
        "Read both branches",
        [
            Step::shell("git show agent/api-builder/mus-1:api.txt agent/ui-builder/mus-1:ui.txt"),
            Step::say("They fit together."),
        ],
    );
    ours.script("Reviewer finished", [Step::shell("muster squad finish"), Step::say("CSV export is ready.")]);

    let crew = assign_to_squad([(leaders, &ours), (others, &theirs)]).await;
    // Neither may go on until both are at work.
    api.reached().await;
    ui.reached().await;
    crew.team.completed(KEY, 1).await;
    assert_eq!(crew.team.issue(KEY).await.status, "in_progress");
    api.open();
    ui.open();
    for number in 2..=6 {
        crew.team.completed(KEY, number).await;
    }

    let runs = crew.at_rest().await;
    assert_eq!(names(&runs), ["Leader", "API Builder", "UI Builder", "Leader", "Reviewer", "Leader"]);
    assert_eq!(crew.team.issue(KEY).await.status, "in_review");
    let read = theirs.turns().pop().unwrap().tool_results().concat();
    assert!(read.contains("GET /orders.csv") && read.contains("<button>CSV"), "{read}");
    assert!(ours.turns()[1].tool_results()[0].contains("price=1"), "the leader's edit went through");
    assert!(
        runs.iter()
            .filter(|run| run.is_leader_task)
            .all(|run| run.branch_name.is_none() && run.work.is_none())
    );
    assert_eq!(crew.repo.files_at("agent/api-builder/mus-1"), ["README.md", "api.txt", "price"]);
    assert_eq!(crew.repo.files_at("agent/ui-builder/mus-1"), ["README.md", "price", "ui.txt"]);
    assert!(!crew.repo.git(&["log", "--all", "--format=%s%d"]).contains("leader"));
    let comments = crew.team.comments(KEY).await;
    assert_eq!(comments.iter().filter(|comment| comment.kind == CommentType::Delegation).count(), 2);
    assert_eq!((comments.len(), &*comments[5].content), (6, "CSV export is ready."));
}

async fn a_leader_is_told_of_a_failure(leaders: AgentCli, others: AgentCli) {
    let (ours, theirs) = (Model::start(), Model::start());
    ours.script(TITLE, [Step::shell(DELEGATE), Step::say("Delegated.")]);
    ours.script(
        "Add the endpoint",
        [Step::shell("echo 'GET /orders.csv' > api.txt"), Step::say("The endpoint is there.")],
    );
    theirs.script("Add the button", [Step::error(400)]);
    ours.script("UI Builder failed", [Step::shell("muster blocked 'The UI builder failed'"), Step::say("")]);

    let crew = assign_to_squad([(leaders, &ours), (others, &theirs)]).await;
    crew.team.completed(KEY, 4).await;
    let runs = crew.at_rest().await;
    assert_eq!(
        (names(&runs), runs[2].status),
        (vec!["Leader", "API Builder", "UI Builder", "Leader"], RunStatus::Failed)
    );
    let told = ours.turn_with("UI Builder failed").await;
    assert!(
        told.contains("API Builder finished, on agent/api-builder/mus-1")
            && told.contains("The script says 400")
    );
    assert_eq!(crew.team.issue(KEY).await.status, "blocked");
}

#[tokio::test]
async fn claude_leads_a_squad_to_review() {
    a_squad_builds_on_two_branches(AgentCli::Claude, AgentCli::Codex).await;
}

#[tokio::test]
async fn codex_is_told_that_a_delegate_failed() {
    a_leader_is_told_of_a_failure(AgentCli::Codex, AgentCli::Claude).await;
}

#[cfg(feature = "heavy")]
#[tokio::test]
async fn each_does_the_same_in_the_others_place() {
    a_squad_builds_on_two_branches(AgentCli::Codex, AgentCli::Claude).await;
    a_leader_is_told_of_a_failure(AgentCli::Claude, AgentCli::Codex).await;
}
