use super::*;
use crate::world::*;

on_both_databases!(
    two_agents_stop_after_twelve_runs_until_a_person_continues,
    runs_that_fan_out_count_together
);

async fn two_agents_stop_after_twelve_runs_until_a_person_continues(world: World) {
    let (mut daemon, ping) = world.staffed().await;
    let pong = world.agent("Pong", &daemon, 6).await;
    let stranger = world.client(&world.person("Ada", Some(Role::Admin)).await);
    let key = &world.issue("Rally").await.identifier;
    say(&world.owner, key, &mention(&ping)).await;
    let mut rally = async || {
        let mut runs = 0;
        while let Some(order) = daemon.orders().await.pop() {
            daemon
                .complete(
                    &order,
                    &format!("{runs} {}", mention(if order.agent_id == ping.id { &pong } else { &ping })),
                )
                .await;
            runs += 1;
            assert!(runs < 20, "the chain does not end");
        }
        runs
    };
    assert_eq!(rally().await, 1 + 12);
    let entry = world.entry(key).await;
    assert_eq!((entry.need, entry.unread), (Some(InboxKind::ChainStopped), true));
    let held = entry.held_task_id.unwrap();
    assert_eq!(world.owner.chain(held).await.unwrap().len(), 14);

    assert_eq!(refusal(stranger.continue_chain(held).await), 403);
    world.limit_chains(2).await;
    world.owner.continue_chain(held).await.unwrap();
    assert_eq!((world.entry(key).await.need, world.standing(key).await.1), (None, None));
    assert_eq!(rally().await, 1 + 2);
    world.owner.cancel_run(world.entry(key).await.held_task_id.unwrap()).await.unwrap();
    assert_eq!(world.entry(key).await.need, None);
}

async fn runs_that_fan_out_count_together(world: World) {
    let (mut daemon, builder) = world.staffed().await;
    world.limit_chains(2).await;
    world.assign("Root", &builder).await;
    let run = world.client(&daemon.begin().await.token);
    let mut last = String::new();
    for part in ["One", "Two", "Three"] {
        last = run.create_issue(&for_agent(part, &builder)).await.unwrap().identifier;
    }
    assert_eq!(daemon.orders().await.len(), 2);
    assert_eq!(world.entry(&last).await.need, Some(InboxKind::ChainStopped));
    world.limit_chains(3).await;
    assert_eq!((daemon.order().await.title, world.entry(&last).await.need), ("Three".into(), None));
}
