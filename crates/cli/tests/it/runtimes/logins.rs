use muster_testkit::{Computer, Output, write};
use serde_json::{Value, json};

use super::{runtime_where, watchful};
use crate::flow::MUSTER;

#[tokio::test]
async fn keys_are_lent_and_a_login_that_refreshes_needs_the_grant_that_the_runtime_names() {
    let computer = Computer::new(MUSTER);
    let (home, key) = (computer.home.path(), json!({"type": "api", "key": "a-plain-key"}));
    let saved = json!({"plain": key, "plan": {"type": "oauth", "access": "short", "refresh": "lasting"}});
    write(&home.join(".local/share/opencode/auth.json"), &saved.to_string());
    write(&home.join("shop/README.md"), "A shop.\n");
    computer.home.add_program("opencode", "#!/bin/sh\ncat \"$HOME/.local/share/opencode/auth.json\"\n");
    let seen_by_a_run = async || {
        let mut trial = computer.command(&["sandbox", "run", "--", "opencode"]);
        trial.current_dir(home.join("shop"));
        serde_json::from_str::<Value>(&Output::of(trial).await.stdout).unwrap()
    };
    assert_eq!(seen_by_a_run().await, json!({"plain": key}));

    let _services = watchful(&computer).await;
    let runtime = runtime_where(&computer.team(), "opencode", |runtime| runtime.notice.is_some()).await;
    let notice = runtime.notice.unwrap();
    let mut words: Vec<_> = notice.split('`').nth(1).unwrap().split(' ').skip(1).collect();
    computer.run(&words).await;
    assert_eq!(seen_by_a_run().await, saved);

    words[1] = "revoke";
    computer.run(&words).await;
    assert_eq!(seen_by_a_run().await, json!({"plain": key}));
    assert_eq!(
        std::fs::read_to_string(home.join(".local/share/opencode/auth.json")).unwrap(),
        saved.to_string()
    );
}
