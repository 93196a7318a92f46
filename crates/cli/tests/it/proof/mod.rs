//! Checks, ownership and review, through the real server, daemon and git.

mod checks;
mod diffs;
mod merging;
mod ownership;
mod repositories;
mod reviews;

use muster_api::{Agent, BranchProof, CheckState, MessageType, Proof, Run};
use muster_testkit::{Computer, eventually};

use crate::flow::{MUSTER, Shop};

/// Passes once the price is right, and says what it is.
const PRICE_IS_2: &str = "echo \"the price is $(cat price)\"; grep -qx 2 price";

/// Gives a script `$prompt`, and the issue's `$key`.
const READ: &str = r#"prompt=$(cat); key=$(printf '%s\n' "$prompt" | sed -n 's/^# \([^:]*\):.*/\1/p')"#;
/// Runs what follows the prompt's last `do: `, so that a title or a comment can give the agent its work.
const OBEY: &str = r#"eval "$(printf '%s\n' "$prompt" | sed -n 's/.*do: //p' | tail -n 1)""#;

/// Builder obeys, and then runs `script`.
async fn shop(script: &str) -> Shop {
    Shop::with_script(&format!("{READ}\n{OBEY}\n{script}")).await
}

/// Builder obeys, and an agent named Critic runs `script`.
async fn shop_with_critic(script: &str) -> Shop {
    let computer = Computer::new(MUSTER);
    computer.add_script("builder", &format!("{READ}\n{OBEY}"));
    computer.add_script("critic", &format!("{READ}\n{script}"));
    let shop = Shop::open(computer, "builder", &[]).await;
    shop.team.agent("Critic", "critic").await;
    shop
}

impl Shop {
    async fn add_check(&self, name: &str, command: &str) {
        self.computer.run(&["project", "check", "add", "Shop", "--name", name, "--run", command]).await;
    }

    async fn proof(&self, key: &str) -> Proof {
        self.team.client.proof(key).await.unwrap()
    }

    /// The branch that moved last.
    async fn branch(&self, key: &str) -> BranchProof {
        self.proof(key).await.branches.remove(0)
    }

    /// The status and the card's checks, once the issue has `runs` runs and all have completed.
    async fn settled(&self, key: &str, runs: usize) -> (String, CheckState) {
        for number in 1..=runs {
            self.team.completed(key, number).await;
        }
        let issue = self.team.issue(key).await;
        assert_eq!(self.team.runs(key).await.len(), runs);
        (issue.status, issue.proof.expect("a branch").checks)
    }

    async fn proof_where(&self, key: &str, wanted: impl Fn(&Proof) -> bool) -> Proof {
        eventually("the proof to change", async || Some(self.proof(key).await).filter(&wanted)).await
    }

    /// What the agent was told, a turn each.
    async fn prompts(&self, run: &Run) -> Vec<String> {
        let steps = self.team.steps(run).await.into_iter();
        steps.filter(|step| step.kind == MessageType::Prompt).filter_map(|step| step.content).collect()
    }

    async fn refusal(&self, arguments: &[&str]) -> String {
        let output = self.computer.try_run(arguments).await;
        assert_ne!(output.code, Some(0), "{output:?}");
        output.stderr
    }

    async fn consult(&self, key: &str, agent: &Agent, work: &str) {
        self.team.comment(key, &format!("[@{}](mention://agent/{}) do: {work}", agent.name, agent.id)).await;
    }
}

fn at(status: &str, checks: CheckState) -> (String, CheckState) {
    (status.to_owned(), checks)
}
