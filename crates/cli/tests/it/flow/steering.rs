//! Comments for an agent that is running.

use muster_api::{Comment, MessageType, ReceiptStatus};
use muster_testkit::{AgentCli, Computer, Gate, Model, Step, TOKENS_PER_REPLY, eventually};

use super::{MUSTER, Shop, WAIT, release, replies};

const TITLE: &str = "Change the price";
const REMARK: &str = "Make it 7 instead.";
const LATER: &str = "Anything else?";

impl Shop {
    async fn with_cli(cli: AgentCli, model: &Model) -> Self {
        let mut computer = Computer::new(MUSTER);
        computer.home.install(cli, model);
        Self::open(computer, cli.name(), &[]).await
    }

    async fn receipt(&self, key: &str, comment: &Comment, wanted: &[ReceiptStatus]) {
        eventually(&format!("a receipt among {wanted:?}"), async || {
            let now = self.team.comments(key).await.into_iter().find(|other| other.id == comment.id)?;
            now.receipts
                .iter()
                .any(|it| it.agent_id == self.builder.id && wanted.contains(&it.status))
                .then_some(())
        })
        .await;
    }

    /// Comments, and returns once the daemon has that. A link keeps its order, so any later request will do.
    async fn interject(&self, key: &str) -> Comment {
        let add = ["issue", "comment", "add", key, "--steer", "--content", REMARK];
        let comment = self.computer.json(&add).await;
        self.receipt(key, &comment, &[ReceiptStatus::Sending, ReceiptStatus::Delivered]).await;
        self.team.project(self.repo.location()).await;
        comment
    }

    /// How often the model has been told the remark, as of one more turn.
    async fn times_told(&self, key: &str, model: &Model) -> usize {
        model.script(LATER, [Step::say("No.")]);
        let number = self.team.runs(key).await.len() + 1;
        self.team.comment(key, LATER).await;
        self.team.completed(key, number).await;
        model.turn_with(LATER).await.count(REMARK)
    }
}

async fn a_comment_joins_the_turn(cli: AgentCli) {
    let (model, gate) = (Model::start(), Gate::default());
    // Some CLIs pass the remark on inside a tool's result, where it is no cue.
    model.script(TITLE, [Step::hold(&gate), Step::shell("true"), Step::shell("true"), Step::say("Done.")]);
    let shop = Shop::with_cli(cli, &model).await;
    let key = shop.assign(TITLE).await;
    gate.reached().await;
    let comment = shop.interject(&key).await;
    gate.open();

    let run = shop.team.completed(&key, 1).await;
    assert!(model.turns().last().unwrap().contains(REMARK));
    shop.receipt(&key, &comment, &[ReceiptStatus::Delivered]).await;
    assert_eq!((shop.team.runs(&key).await.len(), &*shop.team.issue(&key).await.status), (1, "in_review"));
    let told = shop.team.steps(&run).await.into_iter().rfind(|step| step.kind == MessageType::Prompt);
    assert!(told.unwrap().content.unwrap().ends_with(&format!("wrote:\n> {REMARK}")));
    assert!(shop.computer.run(&["issue", "comment", "list", &key]).await.contains("reached Builder mid-run"));
    assert_eq!(shop.times_told(&key, &model).await, 1);
}

/// The model is already writing its last words. Either CLI goes on to a further reply.
async fn a_comment_at_the_very_end_is_heard_once(cli: AgentCli) {
    let (model, gate) = (Model::start(), Gate::default());
    model.script(TITLE, [Step::hold(&gate), Step::say("It is 2.")]);
    model.script(REMARK, [Step::say("It is 7.")]);
    let shop = Shop::with_cli(cli, &model).await;
    let key = shop.assign(TITLE).await;
    gate.reached().await;
    shop.interject(&key).await;
    gate.open();

    let in_review = async || (shop.team.issue(&key).await.status == "in_review").then_some(());
    eventually("the issue to reach review", in_review).await;
    assert_eq!(replies(&shop.team, &key).await.concat().matches("It is 7.").count(), 1);
    // Codex abandons the reply that it was waiting for.
    let finished = 1 + i64::from(model.turn_with(REMARK).await.contains("It is 2."));
    let usage = shop.team.runs(&key).await.into_iter().flat_map(|run| run.usage);
    assert_eq!(
        usage.map(|usage| usage.tokens.output_tokens).sum::<i64>(),
        finished * TOKENS_PER_REPLY.output_tokens
    );
    assert_eq!(shop.times_told(&key, &model).await, 1);
}

#[tokio::test]
async fn claude_code_is_steered() {
    a_comment_joins_the_turn(AgentCli::Claude).await;
    a_comment_at_the_very_end_is_heard_once(AgentCli::Claude).await;
}

#[tokio::test]
async fn codex_is_steered() {
    a_comment_joins_the_turn(AgentCli::Codex).await;
    a_comment_at_the_very_end_is_heard_once(AgentCli::Codex).await;
}

#[tokio::test]
async fn a_comment_that_a_stopped_run_never_heard_gets_a_follow_up() {
    let (model, gate) = (Model::start(), Gate::default());
    model.script(TITLE, [Step::hold(&gate)]);
    model.script(REMARK, [Step::say("It is 7.")]);
    let shop = Shop::with_cli(AgentCli::Claude, &model).await;
    let key = shop.assign(TITLE).await;
    gate.reached().await;
    let comment = shop.interject(&key).await;
    shop.team.client.cancel_run(shop.team.runs(&key).await[0].id).await.unwrap();

    shop.receipt(&key, &comment, &[ReceiptStatus::FollowUp]).await;
    assert_eq!(shop.team.completed(&key, 2).await.result.unwrap().output, "It is 7.");
}

#[tokio::test]
async fn a_script_cannot_be_steered_and_its_receipt_says_so_at_once() {
    let shop = Shop::with_script(&format!("cat > told; {WAIT}")).await;
    let key = shop.assign(TITLE).await;
    let run = shop.team.run_printing(&key, 1, "waiting").await;
    let comment = shop.team.comment(&key, REMARK).await;
    shop.receipt(&key, &comment, &[ReceiptStatus::FollowUp]).await;
    release(&run);
    shop.team.completed(&key, 2).await;
    assert_eq!(shop.repo.read_at(&super::branch(&key), "told").matches(REMARK).count(), 1);
}
