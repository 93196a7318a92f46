use muster_api::MessageType;
use muster_testkit::{AgentCli, Computer, Model, Step};

use crate::flow::{MUSTER, Shop, branch};

#[tokio::test]
async fn a_lost_conversation_is_replaced_once_with_the_whole_issue() {
    for cli in AgentCli::CLAUDE_AND_CODEX {
        let (mut computer, model) = (Computer::new(MUSTER), Model::start());
        computer.home.install(cli, &model);
        model.script("Change the price", [Step::shell("echo 2 > price"), Step::say("Changed.")]);
        model.script("Once more", [Step::shell("echo 3 >> price"), Step::say("Again.")]);
        let shop = Shop::open(computer, cli.name(), &[]).await;
        let key = shop.assign("Change the price").await;
        let first = shop.team.completed(&key, 1).await;
        std::fs::remove_dir_all(crate::flow::work_dir(&first).with_file_name("home")).unwrap();

        shop.team.comment(&key, "Once more").await;
        let second = shop.team.completed(&key, 2).await;
        assert!(shop.said(&second, MessageType::Notice).await.contains("cannot be resumed"));
        assert_eq!(second.usage[0].tokens, cli.tokens(2));
        assert_ne!(second.result.unwrap().session_id, first.result.unwrap().session_id);
        assert!(model.turn_with("Once more").await.contains("Change the price"));
        assert_eq!(shop.repo.read_at(&branch(&key), "price"), "2\n3\n");
    }
}
