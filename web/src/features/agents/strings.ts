import { catalogue } from "@/lib/i18n";

export const t = catalogue(
  {
    presence: { online: "Idle", busy: "Working", offline: "Offline" },
    archived: "Archived",
    mayNotRun: "Its owner has not shared it with you",
    load: (active: number, most: number) => `${active} of ${most}`,
  },
  {
    presence: { online: "空闲", busy: "工作中", offline: "离线" },
    archived: "已归档",
    mayNotRun: "其所有者未与你共享",
    load: (active, most) => `运行 ${active} / ${most}`,
  },
);
