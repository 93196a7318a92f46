import { catalogue } from "@/lib/i18n";

export const t = catalogue(
  { signOut: "Sign out", join: (workspace: string) => `Join ${workspace}` },
  { signOut: "退出登录", join: (workspace) => `加入 ${workspace}` },
);
