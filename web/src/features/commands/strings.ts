import { catalogue } from "@/lib/i18n";

export const t = catalogue(
  {
    palette: "Search or run a command",
    shortcuts: "Keyboard shortcuts",
    issues: "Issues",
    general: "General",
  },
  { palette: "搜索或执行命令", shortcuts: "键盘快捷键", issues: "任务", general: "通用" },
);
