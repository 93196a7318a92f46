import { catalogue } from "@/lib/i18n";

export const t = catalogue(
  {
    workspaces: "Workspaces",
    newWorkspace: "New workspace",
    create: "Create workspace",
    name: "Name",
    formerMember: "A former member",
    unknownAgent: "An agent",
  },
  {
    workspaces: "工作区",
    newWorkspace: "新建工作区",
    create: "创建工作区",
    name: "名称",
    formerMember: "已离开的成员",
    unknownAgent: "某个智能体",
  },
);
