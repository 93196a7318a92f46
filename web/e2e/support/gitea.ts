import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

import { SERVICES } from "./services";

/** Lets a server connect to it. */
export const GITEA_FLAGS = ["--allow-git-host", "127.0.0.1"];

/** A real Gitea, with one account. */
export async function startGitea() {
  const child = spawn(SERVICES, ["gitea"], { stdio: ["pipe", "pipe", "inherit"] });
  const { value: line } = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
  const { url, token, user } = JSON.parse(line) as Record<"url" | "token" | "user", string>;

  async function post(path: string, body: object) {
    const headers = { Authorization: `token ${token}`, "Content-Type": "application/json" };
    const response = await fetch(`${url}/api/v1${path}`, {
      method: "POST",
      headers,
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response.json();
  }

  return {
    url,
    token,
    user,
    /** Gives the URL to clone. */
    async repository(name: string): Promise<string> {
      return (await post("/user/repos", { name, auto_init: true, default_branch: "main" })).clone_url;
    },
    /** Opens a pull request that adds a file, with a CI job for each of `jobs`. */
    async pullRequest(
      name: string,
      pull: { head: string; title: string; body: string },
      jobs: Record<string, string>,
    ) {
      const repository = `/repos/${user}/${name}`;
      const content = Buffer.from("export const LIMIT = 10;\n").toString("base64");
      const { commit } = await post(`${repository}/contents/limit.ts`, { content, new_branch: pull.head });
      for (const [context, state] of Object.entries(jobs)) {
        await post(`${repository}/statuses/${commit.sha}`, {
          context,
          state,
          target_url: `https://ci.invalid/${context}`,
        });
      }
      await post(`${repository}/pulls`, { ...pull, base: "main" });
    },
    async stop() {
      if (child.stdin.writableEnded) return;
      child.stdin.end();
      await once(child, "exit");
    },
  };
}
