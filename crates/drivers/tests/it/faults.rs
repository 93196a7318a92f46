//! What a provider's faults look like through the real CLIs.

use std::time::Duration;

use muster_api::{FailureReason, Timestamp};
use muster_drivers::{Ending, Fault, Task};
use muster_testkit::{AgentCli, DUMMY_KEY, Step};

use crate::bench::Bench;

#[tokio::test]
async fn a_subscriptions_limit_comes_with_its_reset() {
    for cli in AgentCli::CLAUDE_AND_CODEX {
        let mut bench = Bench::new(cli);
        bench.home.set_env("ANTHROPIC_API_KEY", "");
        bench.home.set_env("CLAUDE_CODE_OAUTH_TOKEN", DUMMY_KEY);
        let reset = Timestamp::now() + Duration::from_hours(3);
        bench.model.script("Fix it", [Step::OutOfQuota { resets_at: reset }]);
        let ending = bench.play(bench.task("Fix it")).await.ending;
        let Ending::Failed(Fault { reason: FailureReason::QuotaExceeded, resets_at: Some(stated), .. }) =
            ending
        else {
            panic!("{cli:?}: {ending:?}")
        };
        assert!(stated <= reset && reset.since(stated).as_secs() == 0, "{cli:?}: {stated}, not {reset}");
    }
}

#[tokio::test]
async fn a_cut_stream_is_no_success_and_429_in_an_answer_is_no_limit() {
    for cli in AgentCli::CLAUDE_AND_CODEX {
        let bench = Bench::new(cli);
        bench.model.script("Fix it", [Step::say("Half of"), Step::CutShort]);
        assert_eq!(bench.play(bench.task("Fix it")).await.failure(), FailureReason::ProviderError, "{cli:?}");

        let words = "HTTP 429: rate limit reached. Try again in 2 hours.";
        bench.model.script("Quote it", [Step::shell(format!("echo '{words}'; exit 1")), Step::say(words)]);
        bench.play(bench.task("Quote it")).await.assert_said(words);
    }
}

#[tokio::test]
async fn claudes_guess_at_the_price_of_an_unknown_model_is_no_cost() {
    let bench = Bench::new(AgentCli::Claude);
    bench.model.script("Fix it", [Step::say("Fixed.")]);
    let turn = bench.play(Task { model: Some("house-model"), ..bench.task("Fix it") }).await;
    let costs = Vec::from_iter(turn.usage.iter().map(|row| (&*row.model, row.cost_usd_ticks)));
    assert_eq!(costs, [("house-model", None)]);
}
