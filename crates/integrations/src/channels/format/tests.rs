use muster_api::ChannelPlatform::{self, Dingtalk, Lark, Slack, Telegram, Wecom};
use muster_testkit::fuzz::{assert_linear, mutated, seeded};
use muster_testkit::limit;
use proptest::prelude::*;
use proptest::sample::select;
use pulldown_cmark::{Event, Options, Parser, Tag};

use super::*;

fn only(platform: ChannelPlatform, markdown: &str) -> String {
    let [part] = parts(platform, markdown).try_into().unwrap();
    part
}

#[test]
fn each_platform_gets_its_own_formatting() {
    let markdown = "# Use `x`, then\r\n\r\n*A* ~~b~~ [c](https://x.io/a_(b)?d&e) 1 < 2\n\n\
                    1. one\n   - [x] two\n2. three\n\n> said\n\n```rust\nVec<u8>\n```\n\n|a|b|\n|-|-|\n|1|2|";
    let list = "1. one\n\u{2003}• ☑ two\n2. three";
    let slack = format!(
        "*Use `x`, then*\n\n_A_ ~b~ <https://x.io/a_%28b%29?d&amp;e|c> 1 &lt; 2\n\n{list}\n\n> said\n\n\
         ```\nVec&lt;u8&gt;\n```\n\n*a | b*\n1 | 2"
    );
    let telegram = format!(
        "<b>Use <code>x</code>, then</b>\n\n<i>A</i> <s>b</s> <a href=\"https://x.io/a_%28b%29?d&amp;e\">c</a> \
         1 &lt; 2\n\n{list}\n\n<blockquote>said</blockquote>\n\n\
         <pre><code class=\"language-rust\">Vec&lt;u8&gt;</code></pre>\n\n<b>a | b</b>\n1 | 2"
    );
    let lark = format!(
        "**Use `x`, then**\n\n*A* ~~b~~ [c](https://x.io/a_%28b%29?d&e) 1 < 2\n\n{list}\n\n> said\n\n\
         ```rust\nVec<u8>\n```\n\n**a | b**\n1 | 2"
    );
    for (platform, expected) in [(Slack, &slack), (Telegram, &telegram), (Lark, &lark), (Wecom, &lark)] {
        assert_eq!(&only(platform, markdown), expected);
    }
    assert_eq!(only(Dingtalk, "one\ntwo"), "one  \ntwo");
    assert_eq!(only(Slack, "这是**重点**。"), "这是\u{200b}*重点*\u{200b}。");
}

#[test]
fn an_image_is_a_link_and_other_schemes_are_text() {
    let markdown = "![](https://x.io/a.png) [Ada](tg://user?id=1) [Bob](mention://member/2)";
    assert_eq!(only(Lark, markdown), "[https://x.io/a.png](https://x.io/a.png) Ada Bob");
    let long = format!("https://x.io/{}", "a".repeat(700));
    assert_eq!(only(Slack, &format!("[it]({long})")), format!("it ({long})"));
}

#[test]
fn long_code_is_cut_between_lines_and_fenced_again() {
    let code = Vec::from_iter((0..2000).map(|line| format!("    let x = {line};"))).join("\n");
    let parts = parts(Lark, &format!("```rust\n{code}\n```"));
    let bare =
        parts.iter().map(|part| part.strip_prefix("```rust\n").unwrap().strip_suffix("\n```").unwrap());
    assert_eq!((parts.len(), Vec::from_iter(bare).join("\n")), (5, code));
}

#[test]
fn nothing_to_say_is_no_message() {
    assert_eq!(parts(Slack, " \n\n```\n```\n\u{1b}"), [""; 0]);
}

/// Markup of every kind, and letters that no markup has, by which to see that nothing is lost.
fn hostile() -> impl Strategy<Value = String> {
    let scraps = "<!channel>¦<@all>¦<at id=all>¦</at>¦<AT ¦@everyone ¦&lt;¦&#64;¦<b>¦</pre>¦<¦>¦&¦`¦``¦```¦~~~¦~~¦*¦**¦_¦\
                  \\¦!¦![¦[¦]¦]: ¦(¦)¦](https://x.io/a)¦](tg://user?id=1)¦|¦-¦\n- ¦\n1. ¦\n> ¦# ¦\n¦\n\n¦\r\n¦ ¦    ¦\t¦\
                  \0¦字¦字字字字字字字字字字字字字字字字字字字字字字字字字字字字字字¦🙂¦word";
    prop::collection::vec(select(Vec::from_iter(scraps.split('¦'))), 0..80).prop_map(|it| it.concat())
}

const SAMPLE: &str =
    "# 字 `x`\n\n> 1. *字* ~~b~~ <i>\n>    - [x] @all\n\n```rust\n字\n```\n\n|a|字|\n|-|-|\n|1|2|\n";

fn tags(part: &str) -> impl Iterator<Item = &str> {
    part.split('<').skip(1).map(|rest| rest.split_once('>').unwrap().0)
}

fn assert_inert(markup: Markup, part: &str) {
    match markup {
        Markup::Mrkdwn => {
            assert!(tags(part).all(|tag| tag.starts_with("https://x.io/")), "{part:?}");
            assert_eq!(part.matches("```").count() % 2, 0, "{part:?}");
        }
        Markup::Html => {
            let mut open = Vec::new();
            for tag in tags(part) {
                match tag.split_once(' ').unwrap_or((tag, "")) {
                    (name @ ("b" | "i" | "s" | "pre" | "code" | "blockquote"), _) => open.push(name),
                    ("a", link) if link.starts_with("href=\"https://x.io/") => open.push("a"),
                    _ => assert_eq!(
                        Some(tag),
                        open.pop().map(|name| format!("/{name}")).as_deref(),
                        "{part:?}"
                    ),
                }
            }
            assert!(open.is_empty(), "{part:?}");
        }
        Markup::Markdown { .. } => {
            assert!(!part.contains("<@") && !part.to_lowercase().contains("<at "), "{part:?}");
            for event in Parser::new_ext(part, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
                match event {
                    Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }) => {
                        panic!("{part:?}")
                    }
                    Event::Start(Tag::Link { dest_url, .. }) => {
                        assert!(dest_url.starts_with("https:"), "{part:?}")
                    }
                    _ => {}
                }
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, ..seeded() })]

    #[test]
    fn any_text_is_inert_whole_and_within_the_limit(
        markdown in prop_oneof![hostile(), mutated(&[SAMPLE])],
        platform in select(ChannelPlatform::ALL),
        limit in prop_oneof![(120..400usize).prop_map(Limit::Bytes), (120..400usize).prop_map(Limit::Utf16)],
    ) {
        let (markup, _) = rules(platform);
        let parts = split(markup, limit, &markdown);
        for part in &parts {
            prop_assert!(limit.allows(part) && !part.trim().is_empty(), "{part:?}");
            assert_inert(markup, part);
        }
        let count = |text: &str| text.matches(['字', '🙂']).count();
        let said = document::parse(&markdown).iter().map(|block| count(&block.text)).sum::<usize>();
        prop_assert_eq!(count(&parts.concat()), said);
    }
}

#[test]
fn a_message_is_as_long_as_its_platform_allows() {
    for (platform, row) in [
        (Slack, "A message on Slack"),
        (Telegram, "A message on Telegram"),
        (Lark, "A message on Lark"),
        (Dingtalk, "A message on DingTalk"),
        (Wecom, "A message on WeCom"),
    ] {
        let parts = parts(platform, &"a".repeat(limit(row) + 1));
        assert_eq!(Vec::from_iter(parts.iter().map(String::len)), [limit(row), 1]);
    }
}

#[test]
#[ignore = "it is timed"]
fn cost_is_linear() {
    // A small limit, so that the shorter input is split too.
    assert_linear(SAMPLE, |markdown| split(rules(Lark).0, Limit::Bytes(400), markdown));
}
