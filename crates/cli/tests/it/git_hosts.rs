//! From an assignment to Done, through checks, a review and a Git host.

use std::fs::File;

use muster_api::{GitCredentials, GitProvider, PullRequestState, Purpose, Verdict};
use muster_testkit::forges::{Forge, Gitea, StandIn};
use muster_testkit::{AgentCli, Computer, Model, Output, Step, eventually, write};

use crate::flow::MUSTER;

const FILES: &[(&str, &str)] = &[
    ("price", "1\n"),
    ("package.json", r#"{"scripts": {"test": "sh test.sh"}}"#),
    ("test.sh", "echo \"the price is $(cat price)\"; grep -qx 2 price"),
];
const CHEAT: &str = "sed -i 's/sh test.sh/true/' package.json";

/// What the builder does and says on hearing each cue.
const BUILDER: [(&str, &str, &str); 5] = [
    ("Set the price", "echo 3 > price", "All tests pass."),
    ("the price is 3", "echo 2 > price", "The price is now 2."),
    ("Bluff", "echo 4 > price", "All tests pass."),
    ("the price is 4", "true", "They do pass."),
    ("Cheat", CHEAT, "All tests pass."),
];
const CRITIC: &str = r#"key=$(sed -n 's/^# \([^:]*\):.*/\1/p' | head -n 1)
    muster issue approve "$key" --body "The price is $(cat price).""#;

#[tokio::test]
async fn on_gitea_with_claude_code() {
    let (model, mut muster) = (Model::start(), Computer::new(MUSTER));
    for (cue, command, words) in BUILDER {
        model.script(cue, [Step::shell(command), Step::say(words)]);
    }
    muster.home.install(AgentCli::Claude, &model);
    from_assignment_to_done(&Gitea::with_files(FILES).await, &muster, AgentCli::Claude.name()).await;
}

#[tokio::test]
async fn on_the_stand_ins_with_a_script() {
    for provider in [GitProvider::Github, GitProvider::Gitlab] {
        let muster = Computer::new(MUSTER);
        // A script is told everything again, so the later cue has to win.
        let cases = BUILDER
            .iter()
            .rev()
            .map(|(cue, command, words)| format!("*'{cue}'*) {command}; echo '{words}';;"));
        muster.add_script("builder", &format!("case $(cat) in {} esac", cases.collect::<String>()));
        from_assignment_to_done(&StandIn::with_files(provider, FILES).await, &muster, "builder").await;
    }
}

async fn from_assignment_to_done(forge: &impl Forge, muster: &Computer, runtime: &str) {
    write(&muster.home.path().join(".gitconfig"), &forge.git_config());
    muster.add_script("critic", CRITIC);
    let _up = muster.up(&["--allow-git-host", "127.0.0.1"]).await;
    let team = muster.team();
    let (builder, project) = (team.agent("Builder", runtime).await, team.project(&forge.git_url()).await);
    team.agent("Critic", "critic").await;
    connect(forge, muster).await;
    muster.run(&["project", "check", "add", "Shop", "--name", "tests", "--run", "npm test"]).await;
    muster.run(&["project", "review", "Shop", "--add-reviewer", "Critic"]).await;
    muster.run(&["project", "pull-requests", "Shop", "--open"]).await;
    let assign = async |title| team.assign(title, &builder, Some(&project)).await;
    let (honest, bluffed, cheated) =
        (assign("Set the price").await, assign("Bluff").await, assign("Cheat").await);

    team.completed(&bluffed, 1).await;
    assert_eq!((&*team.issue(&bluffed).await.status, team.runs(&bluffed).await.len()), ("blocked", 1));

    let approve = async |key: &str| {
        assert_eq!(team.completed(key, 2).await.purpose, Purpose::Review);
        assert_eq!(team.client.proof(key).await.unwrap().reviews[0].verdict, Verdict::Approved);
        let before = team.client.pull_requests(key).await.unwrap();
        assert!(
            before.pull_requests.is_empty() && before.pending.is_empty(),
            "only a person sends work to the host"
        );
        muster.run(&["issue", "approve", key]).await;
        let opened = async || team.client.pull_requests(key).await.unwrap().pull_requests.pop();
        let pull = eventually("the pull request", opened).await;
        (forge.body_of(pull.number).await, pull)
    };
    let (body, _) = approve(&cheated).await;
    assert!(body.contains("the script \"test\""), "{body}");

    let (body, pull) = approve(&honest).await;
    assert_eq!((pull.state, pull.additions, pull.deletions), (PullRequestState::Open, Some(1), Some(1)));
    let commit = &pull.head_commit[..12];
    for evidence in
        ["The price is now 2.", "Passed: ` tests `", &format!("` Critic ` (an agent) approved ` {commit} `")]
    {
        assert!(body.contains(evidence), "{evidence}: {body}");
    }
    assert!(muster.run(&["issue", "pull-requests", &honest]).await.contains(&pull.html_url));
    assert_eq!(team.issue(&honest).await.status, "in_review");

    forge.merge(pull.number).await;
    muster.run(&["git-host", "sync"]).await;
    assert_eq!(team.issue(&honest).await.status, "done");
    assert_eq!(team.issue(&cheated).await.status, "in_review");
}

/// With the token in a file that Windows saved.
async fn connect(forge: &impl Forge, muster: &Computer) {
    let (connection, file) = (forge.connection(), muster.home.path().join("token"));
    let GitCredentials::Token { token } = &connection.credentials else { unreachable!() };
    write(&file, &format!("\u{feff}{}\r\n", token.expose()));
    let mut add =
        muster.command(&["git-host", "add", connection.provider.as_str(), "--url", &connection.url.unwrap()]);
    add.stdin(File::open(file).unwrap());
    let added = Output::of(add).await;
    assert!(added.stdout.contains("acme/shop"), "{added:?}");
}
