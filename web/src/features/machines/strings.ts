import { catalogue } from "@/lib/i18n";

export const t = catalogue(
  { presence: { online: "Online", offline: "Offline" }, script: "Script" },
  { presence: { online: "在线", offline: "离线" }, script: "脚本" },
);
