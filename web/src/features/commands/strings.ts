import { catalogue } from "@/lib/i18n";

export const t = catalogue(
  {
    palette: "Search or run a command",
    shortcuts: "Keyboard shortcuts",
    issues: "Issues",
    searching: "Searching…",
    general: "General",
  },
  {
    palette: "搜索或执行命令",
    shortcuts: "键盘快捷键",
    issues: "任务",
    searching: "正在搜索…",
    general: "通用",
  },
);
