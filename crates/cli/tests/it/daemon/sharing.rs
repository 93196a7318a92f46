//! Several agents and computers on one issue.

use muster_api::{AgentSettings, MessageType, Run, RuntimeId};
use muster_testkit::{Computer, Remote, Service, eventually, write};

use super::OBEDIENT;
use crate::flow::{FILES, MUSTER, Shop, branch, work_dir};

impl Shop {
    async fn second_computer(&self) -> (Service, Computer, RuntimeId) {
        let laptop = Computer::new(MUSTER);
        laptop.add_script("far", OBEDIENT);
        let join = self.team.client.create_join_token().await.unwrap();
        let daemon = laptop.daemon(&[
            "--server-url",
            self.team.client.server().as_str(),
            "--join",
            join.token.expose(),
        ]);
        (daemon, laptop, self.team.runtime("far").await.id)
    }

    /// Gives the issue to another agent, and has it run `command`.
    async fn hand_to(&self, agent: &str, key: &str, command: &str) -> Run {
        self.computer.run(&["issue", "assign", key, "--to", agent, "--no-start"]).await;
        self.follow_up(key, command).await
    }

    async fn move_builder_to(&self, runtime: RuntimeId) {
        let settings = AgentSettings { runtime_id: Some(runtime), ..Default::default() };
        self.team.client.update_agent(self.builder.id, &settings).await.unwrap();
    }
}

#[tokio::test]
async fn runs_that_start_together_get_their_own_directories_and_branches() {
    let shop = Shop::obedient().await;
    let mut keys = Vec::new();
    for number in 0..4 {
        keys.push(shop.assign(&format!("$ echo v{number} > price")).await);
    }
    let mut directories = std::collections::HashSet::new();
    for (number, key) in keys.iter().enumerate() {
        assert!(directories.insert(shop.team.completed(key, 1).await.work_dir));
        assert_eq!(shop.repo.read_at(&branch(key), "price"), format!("v{number}\n"));
    }

    // The two names have one slug.
    shop.team.agent("Builder!", "builder").await;
    let twin = shop.hand_to("Builder!", &keys[0], "echo 9 > price").await;
    assert!(directories.insert(twin.work_dir));
    assert_eq!(shop.repo.read_at(&twin.branch_name.unwrap(), "price"), "9\n");
    assert_eq!(shop.repo.read_at(&branch(&keys[0]), "price"), "v0\n");
}

#[tokio::test]
async fn a_read_only_run_reads_every_branch_and_leaves_nothing_with_or_without_a_sandbox() {
    for sandbox in ["standard", "off"] {
        let computer = Computer::new(MUSTER);
        computer.add_script("builder", OBEDIENT);
        let shop = Shop::open(computer, "builder", &["--sandbox", sandbox]).await;
        let set_read_only = async |read_only| {
            let settings = AgentSettings { read_only: Some(read_only), ..Default::default() };
            shop.team.client.update_agent(shop.builder.id, &settings).await.unwrap();
        };
        let (key, _) = shop.first_run("echo 2 > price; echo KEY=1 > .env").await;
        let refs = shop.repo.git(&["for-each-ref"]);

        set_read_only(true).await;
        let (edit, commit) =
            ("(echo 3 > price) && echo edited", "git commit -qam Try --allow-empty && echo committed");
        let tries = format!("echo $(cat price; git show {}:price; {edit}; {commit})", branch(&key));
        let run = shop.follow_up(&key, &format!("exec 2>&-; set +e; {tries}")).await;
        let expected = if sandbox == "off" { "1 2 edited committed" } else { "1 2" };
        assert_eq!((&*run.result.unwrap().output, run.branch_name, run.work), (expected, None, None));
        assert_eq!(shop.repo.git(&["for-each-ref"]), refs);

        set_read_only(false).await;
        assert_eq!(shop.answer(&key, "echo $(cat price .env)").await, "2 KEY=1");
        assert_eq!(shop.repo.git(&["for-each-ref"]), refs);
    }
}

#[tokio::test]
async fn a_directory_that_is_in_the_way_is_set_aside_and_never_cleared() {
    let shop = Shop::obedient().await;
    let (key, run) = shop.first_run("echo 2 > price").await;
    let place = work_dir(&run).parent().unwrap();
    write(&work_dir(&run).join("precious"), "mine");
    std::fs::remove_file(place.join("memory.json")).unwrap();

    assert_eq!(shop.answer(&key, "cat price").await, "2");
    let mut beside =
        std::fs::read_dir(place).unwrap().map(|entry| entry.unwrap().path().join("work/precious"));
    assert!(beside.any(|file| file.exists()));
}

#[tokio::test]
async fn a_branch_that_was_never_pushed_follows_its_readers_and_its_agent() {
    let shop = Shop::obedient().await;
    let (mut far_daemon, laptop, far) = shop.second_computer().await;
    let remote = Remote::with_files(FILES);
    let project = shop.team.project(&remote.url()).await;
    let key = shop.team.assign("$ echo 2 > price", &shop.builder, Some(&project)).await;
    shop.team.completed(&key, 1).await;
    let fixed = shop.follow_up(&key, "echo 3 > price").await;
    assert_eq!(fixed.branch_name, Some(branch(&key)));

    shop.team.agent("Reader", "far").await;
    let read = shop.hand_to("Reader", &key, &format!("git rev-parse {}; echo x > own", branch(&key))).await;
    assert!(
        shop.said(&read, MessageType::Prompt).await.ends_with(&format!("can read here: {}", branch(&key)))
    );
    assert_eq!(Some(read.result.unwrap().output), fixed.work.unwrap().commit);

    shop.move_builder_to(far).await;
    let moved = shop.hand_to("Builder", &key, "echo 4 >> price").await;
    assert!(work_dir(&moved).starts_with(laptop.muster_home()));
    shop.move_builder_to(shop.builder.runtime_id).await;
    assert_eq!(shop.answer(&key, "echo 5 >> price; paste -s -d, price").await, "3,4,5");
    assert_eq!(remote.bare.branches(), ["main"]);

    shop.hand_to("Reader", &key, "echo y > own").await;
    far_daemon.stop().await;
    let is_away = async || {
        shop.team.client.machines().await.unwrap().iter().any(|it| it.status == muster_api::Presence::Offline)
    };
    eventually("the laptop to be offline", async || is_away().await.then_some(())).await;
    let alone = shop.hand_to("Builder", &key, "true").await;
    assert!(shop.said(&alone, MessageType::Prompt).await.contains("agent/reader/"));
    assert!(shop.said(&alone, MessageType::Notice).await.contains("cannot be had on this computer"));
}

#[tokio::test]
async fn a_read_only_run_with_no_repository_hands_over_nothing() {
    for (sandbox, said) in [("standard", "1"), ("off", "1 wrote")] {
        let computer = Computer::new(MUSTER);
        computer.add_script("builder", OBEDIENT);
        let shop = Shop::open(computer, "builder", &["--sandbox", sandbox]).await;
        let key = shop.team.assign("$ echo 1 > report", &shop.builder, None).await;
        shop.team.completed(&key, 1).await;
        let settings = AgentSettings { read_only: Some(true), ..Default::default() };
        shop.team.client.update_agent(shop.builder.id, &settings).await.unwrap();

        let run = shop.follow_up(&key, "echo $(cat report; (echo 2 > more) 2>/dev/null && echo wrote)").await;
        assert!(run.work.is_none(), "{sandbox}");
        assert_eq!(run.result.unwrap().output, said);
    }
}
