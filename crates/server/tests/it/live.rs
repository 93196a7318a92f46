use muster_api::*;

use crate::daemon::*;
use crate::world::*;

on_both_databases!(a_stream_resumes_from_a_lists_number, steps_arrive_live, a_stream_ends_with_its_token);

async fn a_stream_resumes_from_a_lists_number(world: World) {
    world.issue("Before").await;
    let after = Some(world.owner.issues(&IssueQuery::default()).await.unwrap().seq);
    world.issue("While away").await;
    let mut stream = world.owner.follow_events(&EventQuery { after }).await.unwrap();
    world.issue("Live").await;
    let mut titles = Vec::new();
    while titles.len() < 2 {
        if let LiveFrame::Events(page) = stream.next().await.unwrap().unwrap() {
            titles.extend(page.events.into_iter().map(|event| event.issue.unwrap().title));
        }
    }
    assert_eq!(titles, ["While away", "Live"]);

    let mut ahead = world.owner.follow_events(&EventQuery { after: Some(1_000) }).await.unwrap();
    assert!(matches!(ahead.next().await.unwrap(), Some(LiveFrame::Reload)));
}

async fn steps_arrive_live(world: World) {
    let (mut daemon, agent) = world.staffed().await;
    world.assign("Fix", &agent).await;
    let lease = daemon.begin().await.lease;
    let mut board = world.owner.follow_events(&EventQuery::default()).await.unwrap();
    board.next().await.unwrap();
    daemon.report(lease, (1..=450).map(|number| step(number, "Reading"))).await;
    let mut transcript =
        world.owner.follow_run(lease.run_id, &MessageQuery { since: Some(10), limit: None }).await.unwrap();
    daemon.report(lease, [step(451, "Testing")]).await;

    let mut seen = Vec::new();
    while seen.last() != Some(&451) {
        if let TranscriptFrame::Messages { messages } = transcript.next().await.unwrap().unwrap() {
            seen.extend(messages.iter().map(|message| message.seq));
        }
    }
    assert_eq!(seen, Vec::from_iter(11..=451));
    while !matches!(board.next().await.unwrap().unwrap(), LiveFrame::Steps { steps } if steps[0].step == "Testing")
    {
    }
}

async fn a_stream_ends_with_its_token(world: World) {
    let issued =
        world.owner.create_token(&CreateToken { name: "CI".into(), expires_in_days: None }).await.unwrap();
    let mut stream = world.client(&issued.token).follow_events(&EventQuery::default()).await.unwrap();
    stream.next().await.unwrap();
    world.owner.revoke_token(issued.details.id).await.unwrap();
    world.issue("Not for them").await;
    assert!(stream.next().await.unwrap().is_none());
}
