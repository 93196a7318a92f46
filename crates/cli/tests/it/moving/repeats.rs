//! Importing again: after a kill, after both sides have moved on, and where keys clash.

use muster_testkit::eventually;
use serde_json::{Value, json};

use super::acme::{self, id};
use super::{Move, NOT_THE_SAME};

#[tokio::test]
async fn a_killed_import_goes_on_through_every_page_and_cut() {
    let mut data = acme::empty();
    // More in one second than a page holds, and more comments than one read gives.
    data.issues = (1..=230).map(|number| acme::issue(number, (number - 120).max(0), json!({}))).collect();
    let said =
        (0..2_050).map(|number| acme::comment(&format!("Number {number}"), "bo", number / 3, json!({})));
    *data.on("ACME-2", "comments") = said.collect();
    data.stuck_at = Some(format!("issues/{}", id("ACME-200")));
    let place = Move::of(data).await;

    let mut first = tokio::process::Command::from(place.computer.command(&place.arguments(&[])));
    let mut first = first.kill_on_drop(true).spawn().unwrap();
    eventually("a part to be copied", async || place.muster.issue("ACME-100").await.ok()).await;
    first.kill().await.unwrap();
    place.multica.change(|data| data.stuck_at = None);

    let report = place.import(&[]).await;
    let [created, present] =
        ["created", "present"].map(|fate| report.counts(fate)["issue"].as_u64().unwrap());
    assert!(created > 30 && created + present == 230, "{created} and {present}");
    assert_eq!((report.counts("present")["comment"].clone(), report.notes()), (json!(2_050), Vec::new()));
    assert_eq!(place.get("issues").await["total"], 230);
    let newest = place.muster.comments("ACME-2").await.unwrap().items;
    let oldest = place.get(&format!("issues/ACME-2/comments?before_seq={}", newest[0].seq)).await;
    assert_eq!((newest.len(), oldest.as_array().unwrap().len()), (2_000, 50));
    assert_eq!((&oldest[0]["content"], &*newest[1_999].content), (&json!("Number 0"), "Number 2049"));
}

#[tokio::test]
async fn a_repeat_brings_what_changed_there_and_keeps_what_changed_here() {
    let place = Move::of(acme::full()).await;
    let first = place.import(&[]).await;
    place.multica.change(|data| data.requests.clear());
    let second = place.import(&[]).await;
    assert_eq!((second.counts("created"), second.counts("updated")), (json!({}), json!({})));
    assert_eq!(second.notes(), first.notes());
    let is_bulky = |path: &str| path.ends_with("/download") || path.ends_with("/messages");
    assert!(place.multica.change(|data| data.requests.iter().all(|(path, _)| !is_bulky(path))));

    place.multica.change(|data| {
        data.set("properties", json!({"properties": [acme::size_property(&["Small", "Large", "Huge"])]}));
        data.edit(
            "ACME-5",
            json!({"title": "Rounding", "status": "done", "properties": {id("Size"): [id("Huge")]}}),
        );
        data.on("ACME-5", "task-runs")[0] = acme::run("active", 700, json!({}));
        data.set(format!("tasks/{}/messages", id("active")), json!([]));
        data.on("ACME-1", "comments")[1]["content"] = json!("Reworded");
    });
    let third = place.import(&[]).await;
    assert_eq!(third.counts("created"), json!({"run": 1}));
    assert_eq!(third.counts("updated"), json!({"property": 1, "issue": 1, "comment": 1}));
    let mut differences = place.differences().await;
    // The stand-in no longer lists the property that this value is of.
    differences.retain(|difference| difference != "ACME-1: properties");
    assert_eq!(differences, NOT_THE_SAME[1..]);
    assert!(place.muster.issue("ACME-5").await.unwrap().notice.is_none());
    let found = place.computer.json::<Value>(&["issue", "search", "rounding", "--include-closed"]).await;
    assert_eq!(found["total"], 1);

    let fixed = place.muster.comments("ACME-1").await.unwrap().items[2].id.to_string();
    let cy = first.0["invitations"][1]["id"].as_str().unwrap().parse().unwrap();
    place.muster.revoke_invitation(place.computer.profile().workspace_id, cy).await.unwrap();
    for command in [
        &["issue", "update", "ACME-1", "--title", "Ours"][..],
        &["issue", "comment", "delete", &fixed],
        &["issue", "delete", "ACME-3"],
        &["agent", "update", "Builder", "--instructions", "Ours"],
    ] {
        place.computer.run(command).await;
    }
    place.multica.change(|data| {
        data.edit("ACME-1", json!({"title": "Theirs", "priority": "low"}));
        data.edit("ACME-3", json!({"title": "Theirs"}));
        data.on("ACME-3", "comments").push(acme::comment("late", "bo", 950, json!({})));
        data.on("ACME-1", "comments")[2]["content"] = json!("Theirs");
    });
    let fourth = place.import(&[]).await;
    fourth.assert_notes("ACME-1", "its title changed both there and in Muster");
    assert_eq!((fourth.counts("created"), &fourth.0["invitations"]), (json!({}), &json!([])));
    let issue = place.get("issues/ACME-1").await;
    assert_eq!((&issue["title"], &issue["priority"]), (&json!("Ours"), &json!("low")));
    assert_eq!(place.muster.comments("ACME-1").await.unwrap().items.len(), 2);
    assert_eq!(place.muster.issue("ACME-3").await.unwrap_err().status(), Some(404));
    assert_eq!(place.computer.json::<Value>(&["agent", "get", "Builder"]).await["instructions"], "Ours");
}

#[tokio::test]
async fn a_number_that_is_taken_changes_only_when_asked() {
    let mut data = acme::empty();
    data.issues =
        vec![acme::issue(1, 1, json!({})), acme::issue(2, 2, json!({"parent_issue_id": id("ACME-1")}))];
    let place = Move::of(data).await;
    place.computer.run(&["issue", "create", "--title", "Ours"]).await;
    let refused = place.try_import(&[]).await;
    assert!(refused.code == Some(1) && refused.stderr.contains("--renumber"), "{refused:?}");
    assert_eq!(place.get("~/former-members").await, json!([]));

    place.import(&["--renumber"]).await.assert_notes("ACME-1", "here it is MUS-3");
    let (moved, child) = (place.get("issues/MUS-3").await, place.get("issues/MUS-2").await);
    assert_eq!(
        (&moved["metadata"]["imported_key"], &child["parent_issue_id"]),
        (&json!("ACME-1"), &moved["id"])
    );

    // Both sides go on counting, and an issue in the trash keeps its number.
    place.computer.run(&["issue", "create", "--title", "Ours too"]).await;
    place.computer.run(&["issue", "delete", "MUS-4"]).await;
    place.multica.change(|data| {
        data.issues.push(acme::issue(4, 4, json!({})));
        data.on("ACME-4", "comments").push(acme::comment("said", "bo", 5, json!({})));
    });
    let clashing = place.import(&[]).await;
    assert_eq!(clashing.counts("refused"), json!({"issue": 1, "comment": 1}));
    clashing.assert_notes("ACME-4", "MUS-4 is another issue here");
    assert_eq!(place.import(&["--renumber"]).await.counts("created"), json!({"issue": 1, "comment": 1}));
    assert_eq!(place.get("issues/MUS-5").await["title"], "Issue 4");
}

#[tokio::test]
async fn only_the_importer_says_who_someone_is() {
    let place = Move::of(acme::full()).await;
    let first = place.import(&["--person", "bo@acme.example=robert@acme.example"]).await;
    let author = async |index: usize| place.muster.comments("ACME-1").await.unwrap().items[index].author_id;
    let cy = author(2).await;

    // Neither another's token nor a repeat without the flag changes it. Di, who had left, is back.
    place.multica.change(|data| {
        data.set("me", json!({"id": id("bo")}));
        let members = data.replies.get_mut(&format!("workspaces/{}/members", id("acme"))).unwrap();
        let di = acme::with(members[2].clone(), json!({"user_id": id("di"), "email": "di@acme.example"}));
        members.as_array_mut().unwrap().push(di);
    });
    let second = place.import(&[]).await;
    let (robert, di) = (place.join(&first, "robert").await, place.join(&second, "di").await);
    assert_eq!(author(0).await, robert.me().await.unwrap().id.into());
    assert_eq!(author(1).await, di.me().await.unwrap().id.into());

    // Nor does taking an address that is awaited.
    let taken = serde_json::from_value(json!({"email": "cy@acme.example"})).unwrap();
    di.update_me(&taken).await.unwrap();
    place.import(&[]).await;
    assert_eq!(author(2).await, cy);
    place.import(&["--person", "CY@acme.example=robert@acme.example"]).await;
    assert_eq!(author(2).await, author(0).await);
    assert_eq!(place.try_import(&["--person", "nobody@acme.example=bo@acme.example"]).await.code, Some(5));
}

#[tokio::test]
async fn a_member_with_an_unproven_address_gets_its_work_only_at_the_importers_word() {
    let place = Move::of(acme::full()).await;
    let invite = ["workspace", "member", "invite", "eve@acme.example"];
    let invitation: serde_json::Value = place.computer.json(&invite).await;
    let eve = place.join(&super::Report(json!({"invitations": [invitation]})), "eve").await;
    let taken = serde_json::from_value(json!({"email": "bo@acme.example"})).unwrap();
    let eve = eve.update_me(&taken).await.unwrap().id;
    let author = async || place.muster.comments("ACME-1").await.unwrap().items[0].author_id;

    let output = place.try_import(&[]).await;
    let advice = "--person bo@acme.example=bo@acme.example";
    assert!(output.stdout.contains(advice) || output.stderr.contains(advice), "{output:#?}");
    assert_ne!(author().await, eve.into());
    place.import(&["--person", "bo@acme.example=bo@acme.example"]).await;
    assert_eq!(author().await, eve.into());
}
