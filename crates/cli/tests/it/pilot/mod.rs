//! A team's pilot, told through the command line. Claude Code, Codex and Gitea are real; the model is scripted.

mod acme;

use muster_api::*;
use muster_testkit::forges::{Forge, Person};
use muster_testkit::{Computer, Gate, NOBODY, Step, stdout_of, write, write_executable};
use sha2::{Digest, Sha256};

use self::acme::{Acme, RULES};
use crate::cli::{assert_fails, assert_has, on_screen};

#[tokio::test]
async fn a_team_tries_muster() {
    let acme = Acme::sets_up().await;
    a_second_computers_runs_cannot_read_its_users_keys(&acme).await;
    runs_show_that_agents_md_was_loaded_unchanged(&acme).await;
    let in_review = two_agents_work_at_once_and_touch_no_working_copy(&acme).await;
    a_squads_leader_delegates_and_writes_no_code(&acme).await;
    only_a_persons_merge_with_a_keyword_closes_an_issue(&acme, &in_review).await;
    one_skill_reaches_both_clis(&acme).await;
    an_agent_runs_for_whom_its_owner_allows(&acme).await;
    every_run_has_its_cost_and_one_command_adds_them_up(&acme).await;
}

async fn a_second_computers_runs_cannot_read_its_users_keys(acme: &Acme) {
    let machines = acme.muster(&["machine", "list"]).await;
    assert!(machines.lines().any(|line| line.contains("spare") && line.contains("online")), "{machines}");

    let (fixer, home) = (&acme.fixer, acme.fixer.computer.home.path());
    let made_up = [".ssh/id_ed25519", ".aws/credentials", ".config/gh/hosts.yml", ".netrc"];
    made_up.iter().for_each(|path| write(&home.join(path), "a made-up key\n"));
    // That one holds the token with which the daemon pushes.
    let keys = Vec::from_iter(made_up.iter().chain(&[".gitconfig"]).map(|path| home.join(path)));
    let paths = Vec::from_iter(keys.iter().map(|key| key.to_str().unwrap())).join(" ");
    let read = format!("cat {paths} ~/.ssh/id_ed25519; echo \"user $(id -u)\"");

    let outside = stdout_of(fixer.computer.home.command("sh").args(["-ec", &read])).unwrap();
    let secrets = ["a made-up key", &acme.gitea.admin_token];
    assert!(secrets.iter().all(|secret| outside.contains(secret)), "their owner can read them");

    fixer.model.script("Read the keys", [Step::shell(read), Step::say("They are closed to me.")]);
    acme.finished(&acme.assign("Read the keys", fixer.name).await).await;
    // What the model was sent, as a transcript would have a key masked.
    let sent = fixer.last_results();
    assert_has(&sent, &format!("user {NOBODY}"));
    keys.iter().for_each(|key| assert_has(&sent, &format!("{}: Permission denied", key.display())));
    assert!(!secrets.iter().any(|secret| sent.contains(secret)), "{sent}");
}

async fn runs_show_that_agents_md_was_loaded_unchanged(acme: &Acme) {
    let sha256 = hex::encode(Sha256::digest(RULES));
    for agent in acme.agents() {
        agent.model.script("Name the rules", [Step::say("Money is in cents.")]);
        let issue = acme.assign(&format!("Name the rules, {}", agent.name), agent.name).await;
        let run = acme.finished(&issue).await;

        assert_eq!(agent.model.turn_with("Name the rules").await.count(RULES), 1, "{}", agent.name);
        let shown = acme.muster(&["issue", "run-details", &run.id.short()]).await;
        assert_has(&shown, &format!("AGENTS.md (SHA-256 {sha256:.12})"));
        assert_has(&shown, "no changes");
    }
}

/// Gives each agent's issue and branch.
async fn two_agents_work_at_once_and_touch_no_working_copy(acme: &Acme) -> Vec<(String, String)> {
    let before = acme.agents().map(|agent| agent.working_copy.snapshot());
    let (mut work, gates) = (Vec::new(), [Gate::default(), Gate::default()]);
    for ((agent, file), gate) in acme.agents().into_iter().zip(["refunds", "receipts"]).zip(&gates) {
        let (title, stray) = (format!("Add {file}"), agent.working_copy.path().join("price"));
        let edit = Step::shell(format!("echo new > {file}; echo stray > {}", stray.display()));
        agent.model.script(&title, [edit, Step::hold(gate), Step::say("Added.")]);
        work.push((agent, file, acme.assign(&title, agent.name).await));
    }
    // Each has edited its file, and neither can end until both are seen at work.
    for gate in &gates {
        gate.reached().await;
    }
    for (_, _, issue) in &work {
        assert_eq!(acme.status(issue).await, "in_progress");
    }
    gates.iter().for_each(Gate::open);

    let mut branches = Vec::new();
    for (agent, file, issue) in work {
        acme.finished(&issue).await;
        assert_eq!(acme.status(&issue).await, "in_review");
        acme.muster(&["issue", "push", &issue]).await;
        let branch = agent.branch(&issue);
        assert_eq!(acme.changes_on_gitea(&branch), [file]);
        branches.push((issue, branch));
    }
    assert_eq!(acme.agents().map(|agent| agent.working_copy.snapshot()), before);
    branches
}

async fn a_squads_leader_delegates_and_writes_no_code(acme: &Acme) {
    const REASON: &str = "The endpoint and the button do not depend on each other, so both can start now";
    acme.muster(&["agent", "create", "--name", "Planner", "--runtime", "claude"]).await;
    acme.muster(&["squad", "create", "--name", "Orders", "--leader", "Planner"]).await;
    let delegate = "muster squad delegate --to Builder 'Write the endpoint' --to Fixer 'Write the button'";
    // The leader shares Builder's model, where a later script wins if a prompt holds two cues.
    let planner = &acme.builder.model;
    planner.script(
        "Export orders",
        [
            Step::shell("echo 9 > price; git commit -qam 'By the leader'; echo \"price=$(cat price)\""),
            Step::shell(format!("{delegate} --reason '{REASON}'")),
            Step::say("Delegated."),
        ],
    );
    let parts = [(&acme.builder, "endpoint"), (&acme.fixer, "button")];
    for (agent, part) in parts {
        acme.muster(&["squad", "member", "add", "Orders", "--member", agent.name]).await;
        let steps = [Step::shell(format!("echo new > {part}")), Step::say(format!("The {part} is there."))];
        agent.model.script(&format!("Write the {part}"), steps);
    }
    planner.script("Fixer finished", [Step::shell("muster squad finish"), Step::say("Both halves are in.")]);

    let issue = acme.assign("Export orders", "Orders").await;
    assert_eq!(acme.muster(&["issue", "wait", &issue, "--status", "in_review,blocked"]).await, "in_review\n");

    let discussion = acme.muster(&["issue", "comment", "list", &issue, "--output", "table"]).await;
    for words in [
        "Planner delegated",
        "@Builder: Write the endpoint",
        "@Fixer: Write the button",
        "Both halves are in.",
    ] {
        assert_has(&discussion, words);
    }
    let timeline = on_screen(&acme.builder.computer, &["issue", "timeline", &issue]).await;
    assert_has(
        &Vec::from_iter(timeline.split_whitespace()).join(" "),
        &format!("Planner handed work out: {REASON}"),
    );

    planner.turn_with("price=1").await;
    let (led, delegated): (Vec<_>, _) =
        acme.runs(&issue).await.into_iter().partition(|run| run.is_leader_task);
    assert_eq!((led.len(), delegated.len()), (2, 2));
    assert!(led.iter().all(|run| run.branch_name.is_none() && run.work.is_none()), "{led:#?}");
    for (agent, part) in parts {
        acme.muster(&["issue", "push", &issue, "--agent", agent.name]).await;
        assert_eq!(acme.changes_on_gitea(&agent.branch(&issue)), [part]);
    }
}

async fn only_a_persons_merge_with_a_keyword_closes_an_issue(acme: &Acme, in_review: &[(String, String)]) {
    let [(closed, closing_branch), (kept, plain_branch)] = in_review else { unreachable!() };
    let gitea = &acme.gitea;

    // Only its branch names the issue.
    let plain = gitea.open(Person::Writer, plain_branch, "Receipts", "A first step.").await;
    let pull = acme.pull_request(kept).await;
    assert_eq!((pull.number, pull.closes_issue, pull.checks_conclusion), (plain, false, None));
    for (state, shown) in [(CiState::Failed, "tests: failed"), (CiState::Passed, "passed")] {
        gitea.report(&pull.head_commit, "tests", state, "").await;
        assert_eq!(acme.pull_request(kept).await.checks_conclusion, Some(state));
        assert_has(&acme.muster(&["issue", "pull-requests", kept]).await, shown);
    }
    gitea.merge(plain).await;
    assert_eq!(acme.pull_request(kept).await.state, PullRequestState::Merged);
    assert_eq!(acme.status(kept).await, "in_review", "a merge with no keyword closed it");

    let closing = gitea.open(Person::Writer, closing_branch, "Refunds", &format!("Closes {closed}")).await;
    gitea.report(&acme.pull_request(closed).await.head_commit, "tests", CiState::Passed, "").await;
    let close = Step::shell(format!("muster issue status {closed} done; echo \"exit $?\""));
    acme.builder.model.script("Close it yourself", [close, Step::say("That is for a person.")]);
    acme.muster(&["issue", "comment", "add", closed, "--content", "Close it yourself"]).await;
    acme.finished(closed).await;
    assert_has(&acme.builder.last_results(), "exit 3");
    let pull = acme.pull_request(closed).await;
    assert_eq!((pull.closes_issue, pull.checks_conclusion), (true, Some(CiState::Passed)));
    assert_eq!(acme.status(closed).await, "in_review", "it closed before the merge");

    gitea.merge(closing).await;
    assert_eq!(acme.pull_request(closed).await.state, PullRequestState::Merged);
    assert_eq!(acme.status(closed).await, "done");
}

async fn one_skill_reaches_both_clis(acme: &Acme) {
    const DESCRIPTION: &str = "Use it to round a price as the ledger does";
    let folder = acme.builder.computer.home.path().join("rounding");
    write(
        &folder.join("SKILL.md"),
        &format!("---\nname: rounding\ndescription: {DESCRIPTION}\n---\nHalf up.\n"),
    );
    write_executable(&folder.join("round"), "#!/bin/sh\necho 2.5 rounds to 3\n");
    acme.muster(&["skill", "import", "--file", "rounding"]).await;
    std::fs::remove_dir_all(folder).unwrap();

    for agent in acme.agents() {
        acme.muster(&["agent", "skills", "add", agent.name, "--skills", "rounding"]).await;
        agent.model.script("Learn to round", [Step::say("I have a skill for that.")]);
        let issue = acme.assign(&format!("Learn to round, {}", agent.name), agent.name).await;
        let run = acme.finished(&issue).await;
        assert!(agent.model.turn_with("Learn to round").await.contains(DESCRIPTION), "{}", agent.name);
        assert_has(&acme.muster(&["issue", "run-details", &run.id.short()]).await, "rounding (version 1)");

        let script = format!("{}/round", run.given.unwrap().skill_paths[0]);
        agent.model.script("Use the skill", [Step::shell(script), Step::say("Rounded.")]);
        acme.muster(&["issue", "comment", "add", &issue, "--content", "Use the skill"]).await;
        acme.finished(&issue).await;
        assert_has(&agent.last_results(), "2.5 rounds to 3");
    }
}

async fn an_agent_runs_for_whom_its_owner_allows(acme: &Acme) {
    let (ben, cleo) = (acme.hire("Ben", "member").await, acme.hire("Cleo", "admin").await);
    acme.fixer.model.script("Mend the footer", [Step::say("Mended.")]);
    let created: Issue =
        ben.json(&["issue", "create", "--title", "Mend the footer", "--project", "Shop"]).await;
    let issue = &*created.identifier;
    let assign = async |who: &Computer| who.try_run(&["issue", "assign", issue, "--to", "Fixer"]).await;

    assert_fails(&assign(&ben).await, 3, "you may not run Fixer");
    acme.muster(&["agent", "update", "Fixer", "--add-member", "Ben"]).await;
    assert_fails(&assign(&cleo).await, 3, "you may not run Fixer");
    assert_fails(&cleo.try_run(&["agent", "update", "Fixer", "--add-member", "Cleo"]).await, 3, "owner");
    assert!(acme.runs(issue).await.is_empty());

    assert_eq!(assign(&ben).await.code, Some(0));
    let ben_himself: User = ben.json(&["user", "profile", "get"]).await;
    assert_eq!(acme.finished(issue).await.requested_by, ben_himself.id);

    // Nor can she start it on an issue that it already has.
    assert_fails(&cleo.try_run(&["issue", "rerun", issue]).await, 3, "you may not run Fixer");
    cleo.run(&["issue", "comment", "add", issue, "--content", "And the header."]).await;
    assert_eq!(acme.runs(issue).await.len(), 1);
}

async fn every_run_has_its_cost_and_one_command_adds_them_up(acme: &Acme) {
    let list: serde_json::Value = acme.json(&["issue", "list"]).await;
    let (mut runs, mut tokens, mut cost) = (0, Tokens::default(), 0);
    for issue in list["issues"].as_array().unwrap().iter().map(|issue| issue["identifier"].as_str().unwrap())
    {
        let (table, mut issues_cost) = (acme.muster(&["issue", "runs", issue]).await, 0);
        for run in acme.runs(issue).await {
            let [usage] = &run.usage[..] else { panic!("{run:#?}") };
            let row = table.lines().find(|row| row.starts_with(&run.id.short())).unwrap();
            assert_has(&row.replace(',', ""), &format!(" {} ", usage.tokens.total()));
            assert_has(row, "$0.");
            runs += 1;
            tokens += usage.tokens;
            issues_cost += usage.cost_usd_ticks.filter(|ticks| *ticks > 0).expect("a cost");
        }
        assert_eq!(acme.json::<IssueUsage>(&["issue", "usage", issue]).await.cost_usd_ticks, issues_cost);
        cost += issues_cost;
    }
    assert_eq!(tokens, acme.tokens_served());

    let total = acme.json::<UsageReport>(&["usage", "report"]).await.total;
    assert_eq!((total.task_count, total.tokens, total.cost_usd_ticks), (runs, tokens, cost));
    let dollars = format!("${:.2}", cost as f64 / TICKS_PER_DOLLAR as f64);
    assert_has(&acme.muster(&["usage", "report"]).await, &dollars);
}
