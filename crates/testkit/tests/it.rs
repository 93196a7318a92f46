//! The kit against the real programs that it serves.

use muster_testkit::{AgentCli, DUMMY_KEY, Gate, Home, Model, Output, Remote, Repo, Step};

async fn run_bare(cli: AgentCli, model: &Model, flags: &[&str]) -> (Output, Repo) {
    let (mut home, repo) = (Home::new(), Repo::with_files(&[("README.md", "A shop.\n")]).unprivileged());
    home.install(cli, model);
    home.leave_root();
    let mut command = home.bare(cli, "Write the greeting");
    command.args(flags).current_dir(repo.path());
    (Output::of(command).await, repo)
}

async fn plays_a_script(cli: AgentCli, flags: &[&str], shell_tool: &str) {
    let (model, gate) = (Model::start(), Gate::default());
    let write = Step::shell("echo hello | tee greeting");
    model.script(
        "Write the greeting",
        [Step::think("Easy."), write, Step::hold(&gate), Step::say("Written.")],
    );
    let release = async {
        gate.reached().await;
        assert_eq!(model.turns().len(), 2);
        gate.open();
    };
    let ((output, repo), ()) = tokio::join!(run_bare(cli, &model, flags), release);

    assert_eq!((output.code, output.stdout.trim()), (Some(0), "Written."), "{}", output.stderr);
    assert_eq!(std::fs::read_to_string(repo.path().join("greeting")).unwrap(), "hello\n");
    let [first, second] = &model.turns()[..] else { panic!("expected two turns") };
    assert!(first.tool_names().contains(&shell_tool), "{:?}", first.tool_names());
    assert!(first.headers.values().any(|value| value.to_str().unwrap().ends_with(DUMMY_KEY)));
    assert!(second.tool_results()[0].contains("hello"));
}

#[tokio::test]
async fn claude_plays_a_script() {
    plays_a_script(AgentCli::Claude, &[], "Bash").await;
}

#[tokio::test]
async fn codex_plays_a_script_in_code_mode() {
    plays_a_script(AgentCli::Codex, &[], "exec").await;
}

#[tokio::test]
async fn codex_plays_a_script_with_function_calls() {
    plays_a_script(AgentCli::Codex, &["--model", "gpt-5.5"], "exec_command").await;
}

#[tokio::test]
async fn errors_and_cut_streams_fail_both_clis() {
    for cli in AgentCli::CLAUDE_AND_CODEX {
        for step in [Step::error(401), Step::CutShort] {
            let model = Model::start();
            model.script("", [step]);
            let (output, _) = run_bare(cli, &model, &[]).await;
            assert_eq!(output.code, Some(1), "{output:?}");
            assert!(!model.turns().is_empty(), "{output:?}");
        }
    }
}

#[test]
fn a_remote_takes_fetches_and_pushes() {
    let remote = Remote::with_files(&[("price", "1\n")]);
    let clone = Repo::clone_of(&remote.url());
    clone.commit("Raise the price", &[("price", "2\n")]);
    clone.git(&["push"]);
    assert_eq!(remote.bare.read_at("main", "price"), "2\n");
}
