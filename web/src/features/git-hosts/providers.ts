import type { GitProvider } from "@/api/schema";

interface Provider {
  name: string;
  /** Its public service, if it has one. */
  url?: string;
  /** Where on the host a token is made. */
  tokenPage: string;
}

export const PROVIDERS: Record<GitProvider, Provider> = {
  github: { name: "GitHub", url: "https://github.com", tokenPage: "/settings/personal-access-tokens/new" },
  gitlab: { name: "GitLab", url: "https://gitlab.com", tokenPage: "/-/user_settings/personal_access_tokens" },
  gitea: { name: "Gitea", tokenPage: "/user/settings/applications" },
  forgejo: { name: "Forgejo", tokenPage: "/user/settings/applications" },
};

/** An address as it is typed, often without its scheme. */
export function hostUrl(typed: string): string {
  const url = typed.trim().replace(/\/+$/, "");
  return !url || /^https?:\/\//i.test(url) ? url : `https://${url}`;
}
