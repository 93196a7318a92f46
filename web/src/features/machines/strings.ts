import { catalogue } from "@/lib/i18n";

export const t = catalogue(
  {
    add: "Add a computer",
    addHint: "Install muster on that computer, then run this there. It works once.",
    expires: (when: string) => `The command expires on ${when}.`,
    loopback:
      "This address only reaches the server’s own computer. For another one, start the server with --listen and --public-url.",
    waiting: "Waiting for the computer…",
    arrived: (name: string) => `${name} is connected`,
    none: "No computer is connected",
    noneHint: "Agents run on your own computers, next to the code, with the CLIs that are installed there.",
    presence: { online: "Online", offline: "Offline" },
    lastSeen: "Last seen",
    load: (active: number, most: number) => `${active} of ${most} runs`,
    held: "This computer is taking no runs",
    script: "Script",
    missing: "Not found",
    shared: "Shared with the workspace",
    noRuntimes: "No agent CLI was found here. Install one and sign in to it; Muster notices by itself.",
    remove: "Remove",
    removeQuestion: (name: string) => `Remove ${name}?`,
    removeConsequence:
      "Its daemon is signed out, and no agent runs there until it joins again. Files on the computer stay.",
  },
  {
    add: "添加电脑",
    addHint: "先在那台电脑上安装 muster，再运行以下命令。命令只能使用一次。",
    expires: (when) => `命令将于 ${when} 过期。`,
    loopback:
      "此地址只能在服务器所在的电脑上访问。要连接其他电脑，请使用 --listen 和 --public-url 启动服务器。",
    waiting: "正在等待电脑连接…",
    arrived: (name) => `${name} 已连接`,
    none: "还没有连接电脑",
    noneHint: "智能体在你自己的电脑上运行，紧挨着代码，使用那里已安装的 CLI。",
    presence: { online: "在线", offline: "离线" },
    lastSeen: "最后在线",
    load: (active, most) => `运行 ${active} / ${most}`,
    held: "这台电脑暂不接受运行",
    script: "脚本",
    missing: "未找到",
    shared: "与工作区共享",
    noRuntimes: "这里没有找到智能体 CLI。安装并登录其中一个，Muster 会自动发现。",
    remove: "移除",
    removeQuestion: (name) => `移除 ${name}？`,
    removeConsequence: "它的守护进程将被登出，重新加入之前不会有智能体在上面运行。电脑上的文件会保留。",
  },
);
