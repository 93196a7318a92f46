import { catalogue } from "@/lib/i18n";

export const t = catalogue(
  {
    workspaces: "Workspaces",
    newWorkspace: "New workspace",
    members: "Members and invitations",
    formerMember: "A former member",
    unknownAgent: "An agent",
  },
  {
    workspaces: "工作区",
    newWorkspace: "新建工作区",
    members: "成员与邀请",
    formerMember: "已离开的成员",
    unknownAgent: "某个智能体",
  },
);
