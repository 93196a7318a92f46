use std::io::{Cursor, Write};

use serde_json::json;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{Cli, STAMPED, has, id, is};

with_each_cli!(skills, importing, binding);

async fn skills(cli: Cli) {
    cli.file("SKILL.md", "Keep \\n as typed.\n");
    let made = cli.printed("skill create --name review --description Reviews --content-file SKILL.md").await;
    has(&made, &[STAMPED, "config created_by"]);
    is(
        &made,
        json!({"name": "review", "description": "Reviews", "content": "Keep \\n as typed.\n", "files": []}),
    );
    let skill = id(&made);
    is(
        &cli.printed(&format!(r#"skill update {skill} --description Checks --config '{{"strict": true}}'"#))
            .await,
        json!({"description": "Checks", "config": {"strict": true}}),
    );

    let file =
        cli.printed(&format!("skill files upsert {skill} --path notes/style.md --content Short")).await;
    has(&file, &["id created_at updated_at"]);
    is(&file, json!({"skill_id": skill, "path": "notes/style.md", "content": "Short"}));
    is(&cli.json(&format!("skill files list {skill}")).await, json!([{"id": file["id"]}]));
    is(&cli.printed(&format!("skill get {skill}")).await, json!({"files": [{"path": "notes/style.md"}]}));
    let listed = cli.json("skill list").await;
    is(&listed, json!([{"name": "review"}]));
    assert_eq!((listed[0].get("content"), listed[0].get("files")), (None, None));
    cli.run(&format!("skill files delete {skill} {}", id(&file))).await;
    is(&cli.json(&format!("skill files list {skill}")).await, json!([]));

    cli.fails(&format!("skill refresh {skill}"), 5).await;
    cli.run(&format!("skill delete {skill} --yes")).await;
    cli.fails(&format!("skill get {skill}"), 4).await;
}

async fn importing(cli: Cli) {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("release/SKILL.md", SimpleFileOptions::default()).unwrap();
    archive.write_all(b"---\nname: release\ndescription: Cuts a release\n---\nTag it.\n").unwrap();
    cli.file("release.zip", archive.finish().unwrap().into_inner());
    let import = |strategy| format!("skill import --file release.zip --on-conflict {strategy}");

    let created = cli.printed(&import("fail")).await;
    is(&created, json!({"status": "created", "skill": {"name": "release", "description": "Cuts a release"}}));
    let conflict = cli.try_run(&import("fail")).await;
    assert_eq!(conflict.code, Some(1));
    let existing = json!({"id": created["skill"]["id"], "name": "release", "created_by": created["skill"]["created_by"], "can_overwrite": true});
    is(&conflict.stdout.parse().unwrap(), json!({"status": "conflict", "existing_skill": existing}));
    is(&cli.printed(&import("skip")).await, json!({"status": "skipped"}));
    is(
        &cli.printed(&import("overwrite")).await,
        json!({"status": "updated", "skill": {"id": existing["id"]}}),
    );
    let renamed = cli.printed(&import("rename")).await;
    is(&renamed, json!({"status": "created"}));
    assert_ne!(renamed["skill"]["name"], "release");
}

async fn binding(cli: Cli) {
    let agent = cli.agent("Builder", "quick").await;
    let first = cli.make("skill create --name first --description One --content A").await;
    let second = cli.make("skill create --name second --description Two --content B").await;
    is(
        &cli.json(&format!("agent skills set {agent} --skill-ids {first}")).await,
        json!([{"id": first, "enabled": true}]),
    );
    let both = json!([{"name": "first", "description": "One", "enabled": true}, {"id": second}]);
    is(&cli.json(&format!("agent skills add {agent} --skill-ids {second}")).await, both.clone());
    is(&cli.json(&format!("agent skills list {agent}")).await, both.clone());
    is(&cli.printed(&format!("agent copy {agent} --name Twin")).await, json!({"skills": both}));
    is(&cli.printed(&format!("agent copy {agent} --name Bare --no-skills")).await, json!({"skills": []}));
}
