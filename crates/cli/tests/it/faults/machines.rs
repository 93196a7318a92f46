use muster_api::{Agent, MessageType, Presence};
use muster_testkit::{Computer, Remote, eventually};

use crate::flow::{FILES, MUSTER, work_dir};

#[tokio::test]
async fn a_run_leaves_a_drained_machine_with_its_unpushed_branch_and_says_so() {
    let (office, remote) = (Computer::new(MUSTER), Remote::with_files(FILES));
    let _server = office.server(&[]).await;
    let (team, computers) = (office.team(), [Computer::new(MUSTER), Computer::new(MUSTER)]);
    let project = team.project(&remote.url()).await;
    let mut daemons = Vec::new();
    for (computer, name) in computers.iter().zip(["laptop", "desktop"]) {
        computer.add_script("builder", &format!("echo {name} >> price; echo $(cat price)"));
        let join = team.client.create_join_token().await.unwrap().token;
        let link = ["--server-url", team.client.server().as_str(), "--join", join.expose()];
        daemons.push(computer.daemon(&[&link[..], &["--device-name", name]].concat()));
    }
    eventually("both runtimes", async || {
        let runtimes = team.client.runtimes().await.unwrap();
        (runtimes.iter().filter(|runtime| runtime.status == Presence::Online).count() == 2).then_some(())
    })
    .await;
    let runtimes = ["--runtime", "Script builder (laptop)", "--other-runtime", "Script builder (desktop)"];
    let agent: Agent =
        office.json(&[&["agent", "create", "--name", "Builder"], &runtimes[..]].concat()).await;

    office.run(&["machine", "drain", "desktop"]).await;
    let key = team.assign("Change the price", &agent, Some(&project)).await;
    assert_eq!(team.completed(&key, 1).await.result.unwrap().output, "1 laptop");
    office.run(&["machine", "drain", "desktop", "--undo"]).await;
    assert!(office.run(&["machine", "drain", "laptop"]).await.contains("draining"));

    team.comment(&key, "Once more").await;
    let run = team.completed(&key, 2).await;
    assert!(work_dir(&run).starts_with(computers[1].muster_home()));
    assert_eq!(run.result.as_ref().unwrap().output, "1 laptop desktop");
    assert!(run.moved.as_ref().unwrap().starts_with("laptop is being drained"));
    let steps = team.steps(&run).await;
    assert!(steps.iter().any(|step| step.kind == MessageType::Notice && step.content == run.moved));
    assert_eq!(remote.bare.branches(), ["main"]);
}
