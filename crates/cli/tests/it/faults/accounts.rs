use std::time::Duration;

use muster_api::{FailureReason, InboxKind, InboxQuery, MessageType, Timestamp, WaitReason};
use muster_testkit::{AgentCli, Computer, Model, Step};

use super::waiting_for;
use crate::flow::{MUSTER, Shop, branch};

async fn shop_with(cli: AgentCli, model: &Model) -> Shop {
    let mut computer = Computer::new(MUSTER);
    computer.home.install(cli, model);
    Shop::open(computer, cli.name(), &[]).await
}

#[tokio::test]
async fn a_quota_holds_the_run_and_its_conversation_until_the_stated_reset() {
    let model = Model::start();
    let shop = shop_with(AgentCli::Codex, &model).await;
    model.script("Change the price", [Step::shell("echo 2 > price"), Step::say("Changed.")]);
    let key = shop.assign("Change the price").await;
    let first = shop.team.completed(&key, 1).await;

    let resets_at = Timestamp::now() + Duration::from_hours(3);
    model.script("Once more", [Step::OutOfQuota { resets_at }]);
    shop.team.comment(&key, "Once more").await;
    let run = shop.team.run_where(&key, 2, |run| !run.setbacks.is_empty()).await;
    assert_eq!(run.setbacks[0].reason, FailureReason::QuotaExceeded);
    let behind = shop.assign("Wait as well").await;
    waiting_for(&shop.team, &behind, WaitReason::Quota).await;
    let hold = shop.team.runtime("codex").await.holds.remove(0);
    assert_eq!(resets_at.since(hold.until).as_secs(), 0);
    assert!(model.turns().iter().all(|turn| !turn.contains("Wait as well")));

    model.script("Once more", [Step::say("Again.")]);
    model.script("Wait as well", [Step::say("Waited.")]);
    shop.computer.run(&["runtime", "resume", "codex"]).await;
    let second = shop.team.completed(&key, 2).await;
    assert_eq!(second.result.unwrap().session_id, first.result.unwrap().session_id);
    shop.team.completed(&behind, 1).await;
}

#[tokio::test]
async fn a_rejected_login_keeps_the_work_and_names_the_command_and_the_machine() {
    let model = Model::start();
    let shop = shop_with(AgentCli::Claude, &model).await;
    model.script("Change the price", [Step::shell("echo 2 > price"), Step::error(401)]);
    let key = shop.assign("Change the price").await;
    let run = waiting_for(&shop.team, &key, WaitReason::LoginRejected).await;
    assert!(!run.usage.is_empty());
    assert_eq!(shop.repo.read_at(&branch(&key), "price"), "2\n");

    let machine = shop.team.client.machines().await.unwrap().remove(0).name;
    let inbox = shop.team.client.inbox(&InboxQuery::default()).await.unwrap().entries;
    let alert = inbox.into_iter().find(|entry| entry.kind == InboxKind::Runtime).unwrap();
    assert!(alert.excerpt.unwrap().contains(&format!("`claude auth login` on {machine}")));

    model.script("did not finish", [Step::say("Changed.")]);
    shop.computer.run(&["issue", "rerun-task", &run.id.short(), "--issue", &key]).await;
    let run = shop.team.completed(&key, 1).await;
    let notices = shop.team.steps(&run).await.into_iter().filter(|step| step.kind == MessageType::Notice);
    assert!(notices.filter_map(|step| step.content).any(|notice| notice.contains("attempt 2")));
}
