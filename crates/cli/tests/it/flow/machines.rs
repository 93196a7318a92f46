//! The server and the daemon apart, and what survives when one of them dies.

use std::fs;

use muster_api::{Agent, FailureReason, Project, Run};
use muster_testkit::{Computer, Postgres, Repo, Service, Team, eventually};

use super::{FILES, LEAVE_A_CHILD, MUSTER, Shop, WAIT, branch, release, replies, work_dir};

/// A server on one computer, and a daemon with the repository on another.
struct Apart {
    daemon: Service,
    server: Service,
    office: Computer,
    laptop: Computer,
    team: Team,
    repo: Repo,
    builder: Agent,
    project: Project,
}

impl Apart {
    async fn with_script(script: &str) -> Self {
        let (office, laptop) = (Computer::new(MUSTER), Computer::new(MUSTER));
        let server = office.server(&[]).await;
        let (team, repo) = (office.team(), Repo::with_files(FILES));
        let join = team.client.create_join_token().await.unwrap();
        laptop.add_script("builder", script);
        let daemon =
            laptop.daemon(&["--server-url", team.client.server().as_str(), "--join", join.token.expose()]);
        let (builder, project) =
            (team.agent("Builder", "builder").await, team.project(repo.location()).await);
        Self { daemon, server, office, laptop, team, repo, builder, project }
    }

    async fn start_waiting_run(&self) -> (String, Run) {
        let key = self.team.assign("Change the price", &self.builder, Some(&self.project)).await;
        let run = self.team.run_printing(&key, 1, "waiting").await;
        (key, run)
    }
}

#[tokio::test]
async fn a_daemon_that_joined_does_the_work_on_its_own_computer() {
    let apart = Apart::with_script(&format!("echo 2 > price; {WAIT}")).await;
    let (key, run) = apart.start_waiting_run().await;
    release(&run);
    apart.team.completed(&key, 1).await;

    assert!(work_dir(&run).starts_with(apart.laptop.muster_home()));
    assert_eq!(apart.repo.read_at(&branch(&key), "price"), "2\n");
    let refused = apart.laptop.try_run(&["issue", "get", &key]).await;
    assert_ne!(refused.code, Some(0), "joining must not sign the computer in as a person");
}

#[tokio::test]
async fn a_run_that_ends_while_the_server_is_dead_is_reported_once() {
    let script = format!("echo 2 > price; {WAIT}; echo; echo Changed meanwhile.");
    let mut apart = Apart::with_script(&script).await;
    let (key, run) = apart.start_waiting_run().await;
    apart.server.kill().await;
    release(&run);
    let saved = || {
        apart.repo.branches().contains(&branch(&key)) && apart.repo.read_at(&branch(&key), "price") == "2\n"
    };
    eventually("the daemon to save the work", async || saved().then_some(())).await;

    let port = apart.team.client.server().port().unwrap().to_string();
    apart.server = apart.office.start(&["server", "--port", &port]).await;
    let run = apart.team.completed(&key, 1).await;
    assert_eq!(run.attempt, 1);
    assert_eq!(replies(&apart.team, &key).await, ["Changed meanwhile."]);
    let printed: String = apart.team.steps(&run).await.into_iter().filter_map(|step| step.content).collect();
    assert_eq!([printed.matches("waiting").count(), printed.matches("Changed meanwhile.").count()], [1, 1]);
}

#[tokio::test]
async fn a_machine_that_is_cut_off_keeps_a_run_within_its_budget() {
    let mut apart = Apart::with_script(&format!("echo 2 > price; {WAIT}")).await;
    apart.office.run(&["budget", "set", "--per-run", "--time", "10s"]).await;
    let (key, _) = apart.start_waiting_run().await;
    apart.server.kill().await;
    let saved = || {
        apart.repo.branches().contains(&branch(&key)) && apart.repo.read_at(&branch(&key), "price") == "2\n"
    };
    eventually("the daemon to stop the run", async || saved().then_some(())).await;

    let port = apart.team.client.server().port().unwrap().to_string();
    apart.server = apart.office.start(&["server", "--port", &port]).await;
    assert_eq!(apart.team.ended(&key, 1).await.failure_reason, Some(FailureReason::BudgetExceeded));
}

/// Leaves a draft and waits; a second attempt finishes it, if no process of the first is alive.
fn two_attempts() -> String {
    let second = "flock --nonblock .git/child true; mv draft price; echo Finished.; exit";
    format!("if [ -e draft ]; then {second}; fi; {LEAVE_A_CHILD}; echo 2 > draft; {WAIT}")
}

#[tokio::test]
async fn a_killed_daemon_leaves_no_process_and_its_run_goes_on_later() {
    let mut apart = Apart::with_script(&two_attempts()).await;
    let (key, run) = apart.start_waiting_run().await;
    apart.daemon.kill().await;
    eventually("the run's processes to end", async || (!super::child_is_alive(&run)).then_some(())).await;

    apart.daemon = apart.laptop.daemon(&[]);
    assert_eq!(apart.team.completed(&key, 1).await.attempt, 2);
    assert_eq!(apart.repo.read_at(&branch(&key), "price"), "2\n");
    assert_eq!(apart.team.issue(&key).await.status, "in_review");
}

#[tokio::test]
async fn stopping_up_in_a_run_loses_nothing() {
    let mut shop = Shop::with_script(&two_attempts()).await;
    let key = shop.assign("Change the price").await;
    let run = shop.team.run_printing(&key, 1, "waiting").await;
    assert!(shop.up.stop().await.success());
    assert!(!super::child_is_alive(&run));

    shop.up = shop.computer.up(&[]).await;
    let team = shop.computer.team();
    team.completed(&key, 1).await;
    assert_eq!(shop.repo.read_at(&branch(&key), "price"), "2\n");
    assert_eq!(team.client.machines().await.unwrap().len(), 1);
}

#[tokio::test]
async fn up_works_on_postgresql() {
    let (database, computer) = (Postgres::database().unwrap(), Computer::new(MUSTER));
    computer.add_script("builder", "echo 2 > price; echo Changed.");
    let mut shop = Shop::open(computer, "builder", &["--database-url", database.url()]).await;
    let key = shop.assign("Change the price").await;
    shop.team.completed(&key, 1).await;
    assert_eq!(shop.repo.read_at(&branch(&key), "price"), "2\n");

    assert!(shop.up.stop().await.success());
    shop.up = shop.computer.up(&["--database-url", database.url()]).await;
    assert_eq!(replies(&shop.computer.team(), &key).await, ["Changed."]);
    let mut psql = std::process::Command::new(Postgres::programs().unwrap().join("psql"));
    psql.args(["-XAtc", "select title from issues", database.url()]);
    assert_eq!(muster_testkit::stdout_of(&mut psql).unwrap(), "Change the price\n");
}

#[tokio::test]
async fn the_demo_reaches_review_and_leaves_nothing_behind() {
    let computer = Computer::new(MUSTER);
    let output = computer.try_run(&["demo", "--exit"]).await;
    assert_eq!(output.code, Some(0), "{output:?}");
    let printed = output.stdout + &output.stderr;
    assert!(printed.contains("agent/") && printed.contains("review"), "{printed}");
    assert!(!computer.muster_home().exists());
    assert_eq!(fs::read_dir(computer.home.root().join("tmp")).unwrap().count(), 0);
}
