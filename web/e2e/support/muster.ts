import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";

import { type Page, expect } from "@playwright/test";
import createClient, { type Client } from "openapi-fetch";

import type { AgentSettings, CreateIssue, Issue, Role, UpdateIssue, paths } from "../../src/api/schema";
import type { SampleFile } from "./files";

const BINARY = resolve(process.env.MUSTER_BIN ?? "../target/debug/muster");
const SYSTEM_PATH = ["/usr/bin", "/bin"];

/** Git maps this to the test's directory, so that a repository there counts as a remote. */
export const REMOTES = "https://git.invalid/";

export const PASSWORD = "a sample password";

/** A member other than the owner. */
export interface Person {
  id: string;
  email: string;
  token: string;
  api: Client<paths>;
}

export interface Setup {
  /** For `muster up`. */
  flags?: string[];
  /** Executables by file name, each of which becomes a script runtime. */
  scripts?: Record<string, string>;
  /** Executables to put on the daemon's PATH. */
  path?: Record<string, string>;
  /** More variables for the binary. */
  env?: Record<string, string>;
}

/** The real binary, with a throw-away home and nothing of this computer's environment. */
export class Muster {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "muster-web-")));
  api!: Client<paths>;
  origin = "";
  slug = "";
  workspaceId = "";
  log = "";
  private readonly children: ChildProcess[] = [];
  private readonly cleanups: (() => Promise<void>)[] = [];
  private readonly env = {
    HOME: join(this.root, "home"),
    MUSTER_HOME: join(this.root, "muster"),
    PATH: [join(this.root, "bin"), ...SYSTEM_PATH].join(":"),
    LANG: "C.UTF-8",
    GIT_CONFIG_NOSYSTEM: "1",
  };

  async start({ scripts = {}, path = {}, flags = [], env }: Setup) {
    Object.assign(this.env, env);
    this.write(
      "home/.gitconfig",
      `[user]\nname = Sample User\nemail = user@example.com\n[url "${this.root}/"]\ninsteadOf = ${REMOTES}\n`,
    );
    // An agent CLI that is installed on this computer must never run.
    const installed = ["claude", "codex"].filter((name) =>
      SYSTEM_PATH.some((directory) => existsSync(join(directory, name))),
    );
    const programs = {
      ...Object.fromEntries(installed.map((name) => [name, "#!/bin/sh\nexit 127\n"])),
      ...path,
    };
    for (const [name, text] of Object.entries(programs)) this.write(`bin/${name}`, text, 0o755);
    for (const [name, text] of Object.entries(scripts)) this.write(`muster/scripts/${name}`, text, 0o755);

    const up = this.spawn(["up", "--port", "0", "--no-open", ...flags]);
    const { value: link } = await createInterface(up.stdout)[Symbol.asyncIterator]().next();
    if (!link) throw new Error(`muster up ended before it was ready:\n${this.log}`);

    const { server_url, token, workspace_id } = JSON.parse(
      readFileSync(join(this.env.MUSTER_HOME, "config.json"), "utf8"),
    );
    this.origin = new URL(server_url).origin;
    this.workspaceId = workspace_id;
    this.api = this.client(token);
    this.slug = (await this.api.GET("/api/workspaces")).data![0]!.slug;
  }

  /** Its calls throw unless they succeed. */
  private client(token?: string): Client<paths> {
    const client = createClient<paths>({
      baseUrl: this.origin,
      headers: { Authorization: token && `Bearer ${token}`, "X-Workspace-ID": this.workspaceId },
    });
    client.use({
      async onResponse({ request, response }) {
        if (!response.ok) throw new Error(`${request.method} ${request.url}: ${await response.text()}`);
      },
    });
    return client;
  }

  /** Starts the binary, to be stopped with the rest. */
  spawn(args: string[], home = "muster") {
    const child = spawn(BINARY, args, {
      env: { ...this.env, MUSTER_HOME: join(this.root, home) },
      cwd: this.root,
    });
    child.stderr.on("data", (chunk) => (this.log += chunk));
    this.children.push(child);
    return child;
  }

  /** Connects a second computer, and gives its daemon and, once it has found it, its runtime with `key`. */
  async join(name: string, key: string) {
    const [, ...args] = (await this.api.POST("/api/join-tokens")).data!.command.split(" ");
    const daemon = this.spawn([...args, "--foreground", "--device-name", name], name);
    const find = async () => {
      const machine = (await this.api.GET("/api/machines")).data!.find(
        (candidate) => candidate.name === name,
      );
      return (await this.api.GET("/api/runtimes")).data!.find(
        (runtime) => runtime.machine_id === machine?.id && runtime.key === key,
      );
    };
    await expect.poll(find).toBeTruthy();
    return { daemon, runtime: (await find())! };
  }

  /** For a service that the server uses. */
  onStop(cleanup: () => Promise<void>) {
    this.cleanups.push(cleanup);
  }

  async stop() {
    const running = this.children.filter(
      (child) => child.exitCode === null && child.signalCode === null && child.kill(),
    );
    await Promise.all(running.map((child) => once(child, "exit")));
    await Promise.all(this.cleanups.map((cleanup) => cleanup()));
    rmSync(this.root, { recursive: true, force: true });
  }

  write(path: string, text: string, mode = 0o644) {
    mkdirSync(dirname(join(this.root, path)), { recursive: true });
    writeFileSync(join(this.root, path), text, { mode });
  }

  /** A Git repository on the branch `main`. */
  repository(name: string, files: Record<string, string> = { "README.md": "# Shop\n" }): string {
    for (const [path, text] of Object.entries(files)) this.write(`${name}/${path}`, text);
    const git = (...args: string[]) =>
      execFileSync("git", args, { cwd: join(this.root, name), env: this.env });
    git("init", "--quiet", "--initial-branch=main");
    git("add", ".");
    git("commit", "--quiet", "--message", "Begin");
    return join(this.root, name);
  }

  async signInLink(): Promise<string> {
    return (await this.api.POST("/api/auth/links")).data!.url;
  }

  async signIn(page: Page, path?: string) {
    await page.goto(await this.signInLink());
    await page.waitForURL("**/issues");
    if (path) await page.goto(this.url(path));
  }

  /** Invites someone, who signs up. */
  async member(name: string, role: Role = "member"): Promise<Person> {
    const email = `${name.toLowerCase().replaceAll(" ", ".")}@example.com`;
    const params = { path: { id: this.workspaceId } };
    const { url } = (await this.api.POST("/api/workspaces/{id}/members", { params, body: { email, role } }))
      .data!;
    const body = { code: new URL(url).hash.slice(1), name, password: PASSWORD };
    const { token, user } = (await this.client().POST("/api/auth/sign-up", { body })).data!;
    return { id: user.id, email, token, api: this.client(token) };
  }

  async signInAs({ token }: Person, page: Page, path = "/issues") {
    await page.goto(`${this.origin}/health`);
    await page.evaluate((session) => localStorage.setItem("muster.token", session), token);
    await page.goto(this.url(path));
  }

  url(path: string): string {
    return `${this.origin}/${this.slug}${path}`;
  }

  /** `runtime` is a script's file name, or a CLI's. */
  async agent(name: string, runtime: string, settings: AgentSettings = {}) {
    const runtime_id = (await this.api.GET("/api/runtimes")).data!.find(({ key }) => key === runtime)!.id;
    const { id } = (await this.api.POST("/api/agents", { body: { name, runtime_id, ...settings } })).data!;
    return { assignee_type: "agent", assignee_id: id } as const;
  }

  async project(title: string, ...urls: string[]) {
    const resources = urls.map((url) => ({ resource_type: "github_repo" as const, resource_ref: { url } }));
    return { project_id: (await this.api.POST("/api/projects", { body: { title, resources } })).data!.id };
  }

  async issue(title: string, fields: Partial<CreateIssue> = {}): Promise<Issue> {
    return (await this.api.POST("/api/issues", { body: { title, ...fields } })).data!;
  }

  async upload({ name, buffer }: SampleFile, issue?: Issue) {
    const form = new FormData();
    if (issue) form.set("issue_id", issue.id);
    form.set("file", new File([Uint8Array.from(buffer)], name));
    return (await this.api.POST("/api/upload-file", { body: { file: "" }, bodySerializer: () => form }))
      .data!;
  }

  async skill(name: string, description: string, agent: string) {
    const content = `---\nname: ${name}\ndescription: ${description}\n---\n\n# ${description}\n`;
    const skill = (await this.api.POST("/api/skills", { body: { name, description, content } })).data!;
    await this.api.POST("/api/agents/{id}/skills/add", {
      params: { path: { id: agent } },
      body: { skill_ids: [skill.id] },
    });
    return skill;
  }

  async read({ id }: Issue): Promise<Issue> {
    return (await this.api.GET("/api/issues/{id}", { params: { path: { id } } })).data!;
  }

  async update({ id }: Issue, body: UpdateIssue) {
    await this.api.PUT("/api/issues/{id}", { params: { path: { id } }, body });
  }

  async comment({ id }: Issue, content: string, parent_id?: string, as?: Person) {
    return (
      await (as ?? this).api.POST("/api/issues/{id}/comments", {
        params: { path: { id } },
        body: { content, parent_id },
      })
    ).data!;
  }
}
