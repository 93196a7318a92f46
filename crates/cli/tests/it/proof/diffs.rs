use muster_api::{ChangeKind, DiffQuery};
use muster_testkit::{Computer, Repo, eventually, write};

use super::shop;
use crate::flow::{FILES, MUSTER, branch};

#[tokio::test]
async fn a_long_diff_is_relayed_whole_and_applies() {
    let work = r#"seq -f 'line %g of a long file, which is never stored' 10000 > long
        git mv README.md 'read "me" é.md'; printf '2\r\n3' > price; chmod +x price"#;
    let shop = shop(work).await;
    let key = shop.assign("Write at length").await;
    shop.team.completed(&key, 1).await;

    let diff = shop.team.client.diff(&key, &DiffQuery::default()).await.unwrap();
    let [long, price, renamed] = &diff.files[..] else { panic!("{} files", diff.files.len()) };
    assert_eq!((long.additions, long.hunks[0].lines.len(), diff.truncated), (10_000, 10_000, false));
    assert_eq!((&price.hunks[0].lines[1][..], price.mode.as_deref()), ("+2\r", Some("100755")));
    assert_eq!((&renamed.path[..], renamed.change), ("read \"me\" é.md", ChangeKind::Renamed));
    assert_eq!(shop.team.issue(&key).await.proof.unwrap().additions, 10_002);

    let patch = shop.repo.path().join(".git/work.patch");
    write(&patch, &shop.computer.run(&["issue", "diff", &key]).await);
    shop.repo.git(&["apply", "--index", patch.to_str().unwrap()]);
    assert_eq!(shop.repo.git(&["diff", "--cached", &branch(&key)]), "");

    for name in ["muster.db", "muster.db-wal"] {
        let stored = std::fs::read(shop.computer.muster_home().join(name)).unwrap();
        assert!(!String::from_utf8_lossy(&stored).contains("line 5000 of"));
    }
}

#[tokio::test]
async fn only_a_project_that_stores_patches_is_reviewed_while_the_machine_is_off() {
    let computer = Computer::new(MUSTER);
    computer.add_script("builder", "echo 2 > price");
    let _server = computer.server(&[]).await;
    let daemon = computer.daemon(&[]);
    let (team, repo) = (computer.team(), Repo::with_files(FILES));
    let (builder, project) = (team.agent("Builder", "builder").await, team.project(repo.location()).await);
    let key = team.assign("Set the price", &builder, Some(&project)).await;
    team.completed(&key, 1).await;

    let branch = async || team.client.proof(&key).await.unwrap().branches.remove(0);
    assert!(!branch().await.patch_stored);
    computer.run(&["project", "review", "Shop", "--store-patches"]).await;
    eventually("the patch to be stored", async || branch().await.patch_stored.then_some(())).await;
    drop(daemon);
    eventually("the machine to go", async || (!branch().await.machine_online).then_some(())).await;
    assert!(computer.run(&["issue", "diff", &key]).await.ends_with("-1\n+2\n"));
    let approval = computer.try_run(&["issue", "approve", &key]).await;
    assert!(approval.code == Some(0) && approval.stderr.contains("was not pushed"), "{approval:?}");

    computer.run(&["project", "review", "Shop", "--store-patches=false"]).await;
    assert!(computer.try_run(&["issue", "diff", &key]).await.stderr.contains("offline"));
}
