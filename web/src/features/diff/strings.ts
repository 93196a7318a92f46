import type { ChangeKind } from "@/api/schema";
import { catalogue, plural } from "@/lib/i18n";

export const t = catalogue(
  {
    changes: "Changes",
    files: "Files",
    findFile: "Find a file",
    commentOn: {
      old: (line: number) => `Comment on removed line ${line}`,
      new: (line: number) => `Comment on line ${line}`,
    },
    unchanged: (count: number) => plural(count, "unchanged line"),
    noNewline: "No newline at the end",
    moreCharacters: (count: number) => `Show ${plural(count, "more character")}`,
    unseen: "A character that does not show",
    binary: "A binary file. Check out the branch to see it.",
    blank: {
      added: "An empty file.",
      deleted: "It was empty.",
      renamed: "Moved, with the same contents.",
      modified: "Its contents are the same.",
    } satisfies Record<ChangeKind, string>,
    modes: { 100644: "Not executable", 100755: "Executable", 120000: "Link", 160000: "Submodule" } as Record<
      string,
      string
    >,
  },
  {
    changes: "改动",
    files: "文件",
    findFile: "查找文件",
    commentOn: { old: (line) => `评论已删除的第 ${line} 行`, new: (line) => `评论第 ${line} 行` },
    unchanged: (count) => `${count} 行未改动`,
    noNewline: "末尾没有换行",
    moreCharacters: (count) => `显示其余 ${count} 个字符`,
    unseen: "不可见字符",
    binary: "二进制文件。检出分支后可查看。",
    blank: {
      added: "空文件。",
      deleted: "原为空文件。",
      renamed: "已移动，内容未变。",
      modified: "内容未变。",
    },
    modes: { 100644: "不可执行", 100755: "可执行", 120000: "链接", 160000: "子模块" },
  },
);
