import { catalogue } from "@/lib/i18n";

export const t = catalogue(
  {
    pages: {
      myIssues: "My issues",
      issues: "Issues",
      runs: "Runs",
      projects: "Projects",
      agents: "Agents",
      machines: "Machines",
      settings: "Settings",
    },
    work: "Workspace",
    views: "Views",
    setUp: "Set-up",
    navigation: "Navigation",
    goTo: (page: string) => `Go to ${page}`,
    search: "Search",
    reconnecting: "Reconnecting…",
    skip: "Skip to the content",
    notifications: "Notifications",
  },
  {
    pages: {
      myIssues: "我的任务",
      issues: "任务",
      runs: "运行",
      projects: "项目",
      agents: "智能体",
      machines: "机器",
      settings: "设置",
    },
    work: "工作区",
    views: "视图",
    setUp: "配置",
    navigation: "导航",
    goTo: (page) => `前往${page}`,
    search: "搜索",
    reconnecting: "正在重新连接…",
    skip: "跳到正文",
    notifications: "通知",
  },
);
