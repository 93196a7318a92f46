//! Importing from an address, and where the server refuses to go.

use std::sync::atomic::Ordering;

use muster_api::*;

use super::host::Host;
use super::{PDF, complaint, paths};
use crate::world::{World, refusal};

const KIT: &[(&str, &str)] = &[
    ("README.md", "Two skills."),
    (".gitattributes", "* text eol=crlf\n*.txt export-ignore\n"),
    ("skills/forms/SKILL.md", PDF),
    ("skills/forms/fields.txt", "name\ndate\n"),
    ("skills/notes/SKILL.md", "Lists what changed."),
];

async fn import(world: &World, url: &str, skill: Option<&str>) -> muster_client::Result<ImportOutcome> {
    let (url, skill) = (Some(url.to_owned()), skill.map(str::to_owned));
    world
        .owner
        .import_skill(&ImportSkill {
            url,
            skill,
            on_conflict: Some(OnConflict::Rename),
            ..Default::default()
        })
        .await
}

#[tokio::test]
async fn every_kind_of_address_gives_the_skill() {
    let (host, _serving) = Host::start(KIT).await;
    host.repo.git(&["branch", "release/1"]);
    let world = host.world().await;
    let addresses = [
        ("https://github.com/acme/kit/tree/main/skills/forms".to_owned(), None),
        ("github.com/acme/kit/blob/release/1/skills/forms/SKILL.md".to_owned(), None),
        ("git@github.com:acme/kit.git".to_owned(), Some("forms")),
        ("https://skills.sh/acme/kit/pdf".to_owned(), None),
        ("https://clawhub.ai/ada/skills/linked".to_owned(), None),
        (host.url("/acme/kit.git#release/1"), Some("skills/forms")),
        (host.url(&format!("/moved/{}/acme/kit", host.port)), Some("pdf")),
    ];
    for (url, skill) in addresses {
        let skill = import(&world, &url, skill).await.expect(&url).skill.unwrap();
        assert_eq!((&*skill.content, paths(&skill)), (PDF, vec!["fields.txt"]), "{url}");
        assert_eq!(skill.files[0].content, "name\ndate\n");
    }
    assert_eq!(import(&world, &host.url("/pdf.skill"), None).await.unwrap().skill.unwrap().content, PDF);

    let several = import(&world, "github.com/acme/kit", None).await.unwrap();
    assert_eq!(
        (several.status, several.choices),
        (ImportStatus::Failed, vec!["skills/forms".into(), "skills/notes".into()])
    );

    std::os::unix::fs::symlink("../../README.md", host.repo.path().join("skills/notes/more")).unwrap();
    host.repo.git(&["add", "skills/notes/more"]);
    host.repo.commit("Link", &[]);
    let faults = [
        ("github.com/acme/kit/tree/main/skills/notes", "\"more\" is a link"),
        ("github.com/acme/kit/tree/gone/skills", "couldn't find remote ref gone"),
        ("github.com/acme/kit/tree/main/docs", "no SKILL.md in \"docs\""),
        ("skills.sh/acme/kit/other", "no skill called \"other\""),
        ("clawhub.ai/eve/skills/miner", "403 Forbidden: Blocked: flagged as malicious."),
        ("github.com/acme/private", "does not exist, or is not public"),
        (&host.url("/endless.zip"), "limit of 36 MiB"),
        (&host.url(&format!("/moved/{}", host.port).repeat(6)), "more than 5 times"),
    ];
    for (url, fault) in faults {
        let said = complaint(import(&world, url, None).await);
        assert!(said.contains(fault), "{said}");
    }
}

#[tokio::test]
async fn a_search_gives_addresses_that_can_be_imported() {
    let (host, _serving) = Host::start(KIT).await;
    let world = host.world().await;
    let found = world.owner.search_skills("forms & more").await.unwrap();
    let seen = Vec::from_iter(found.iter().map(|hit| (&*hit.source, hit.install_count)));
    assert_eq!(seen, [("clawhub.ai", None), ("skills.sh", Some(12))]);
    for (hit, name) in found.iter().zip(["hosted", "pdf"]) {
        assert_eq!(import(&world, &hit.url, None).await.unwrap().skill.unwrap().summary.name, name);
    }
    assert_eq!(world.owner.search_skills("forms").await.unwrap(), found[1..], "one catalogue is enough");
    assert_eq!(refusal(world.owner.search_skills("neither answers").await), 502);
    assert!(complaint(world.owner.search_skills(&"x".repeat(201)).await).contains("1 to 200"));
}

#[tokio::test]
async fn a_refresh_applies_what_was_previewed_and_keeps_name_and_agents() {
    let (host, _serving) = Host::start(KIT).await;
    let world = host.world().await;
    let (owner, (_daemon, agent)) = (&world.owner, world.staffed().await);
    let id = import(&world, "skills.sh/acme/kit/pdf", None).await.unwrap().skill.unwrap().summary.id;
    owner
        .update_skill(id, &SkillSettings { name: Some("Our forms".into()), ..Default::default() })
        .await
        .unwrap();
    owner.add_agent_skills(agent.id, vec![id]).await.unwrap();
    assert_eq!(owner.preview_skill_refresh(id).await.unwrap().diff, SkillDiff::default());

    host.repo.commit("Add a field", &[("skills/forms/fields.txt", "name\ndate\ncity\n")]);
    let first = owner.preview_skill_refresh(id).await.unwrap();
    assert_eq!(first.diff.files[0].patch.as_deref(), Some("@@ -1,2 +1,3 @@\n name\n date\n+city\n"));
    host.repo.git(&["update-index", "--chmod=+x", "skills/forms/fields.txt"]);
    host.repo.commit("Unseen", &[]);
    assert_eq!(
        refusal(owner.refresh_skill(id, &RefreshSkill { expected_digest: Some(first.digest) }).await),
        409
    );

    let second = owner.preview_skill_refresh(id).await.unwrap();
    assert_eq!(second.diff.files[0].executable, Some(true));
    let Skill { summary, files, .. } =
        owner.refresh_skill(id, &RefreshSkill { expected_digest: Some(second.digest) }).await.unwrap();
    assert_eq!((&*summary.name, summary.version, summary.used_by.len()), ("Our forms", 3, 1));
    assert_eq!((&*files[0].content, files[0].executable), ("name\ndate\ncity\n", true));
    assert_eq!(owner.roll_back_skill(id, 2).await.unwrap().files[0].content, "name\ndate\n");
}

#[tokio::test]
async fn the_servers_own_network_is_not_reached() {
    let ((allowed, _serving), (inner, _also_serving)) = (Host::start(KIT).await, Host::start(KIT).await);
    let (world, port) = (allowed.world().await, inner.port);
    let own_network = "is on the server's own network";
    let cases = [
        (inner.url("/acme/kit"), own_network),
        (inner.url("/pdf.skill"), own_network),
        (format!("http://localhost:{port}/acme/kit"), own_network),
        (format!("http://0x7f000001:{port}/acme/kit"), own_network),
        (format!("http://[::ffff:127.0.0.1]:{port}/acme/kit"), own_network),
        (allowed.url(&format!("/moved/{port}/acme/kit")), own_network),
        (allowed.url(&format!("/moved/{port}/pdf.skill")), own_network),
        (allowed.url(&format!("/two-faced/{port}/acme/kit")), "git could not fetch"),
        (format!("file://{}", inner.repo.location()), "cannot be fetched over file"),
        (inner.repo.location().to_owned(), "is a path"),
    ];
    for (url, cause) in cases {
        let said = complaint(import(&world, &url, Some("pdf")).await);
        assert!(said.contains(cause), "{url}: {said}");
    }
    assert_eq!(inner.requests.load(Ordering::SeqCst), 0);
    assert!(
        complaint(import(&World::sqlite().await, &allowed.url("/pdf.skill"), None).await)
            .contains(own_network)
    );
}
