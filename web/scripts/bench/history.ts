import type { Muster } from "../../e2e/support/muster";
import type { ImportItem } from "../../src/api/schema";

const SMALL = { issues: 1_000, runs: 1_000, agents: 10, skills: 10, notices: 200 };
const LARGE = { issues: 100_000, runs: 100_000, agents: 200, skills: 100, notices: 10_000 };

export const SIZES = process.env.BENCH_LARGE ? LARGE : SMALL;
export const LABELS = 4;

/** The most that one request may bring or change. */
const BATCH = 200;
const SPAN_MS = 28 * 86_400_000;
const STATUSES = ["backlog", "todo", "in_progress", "in_review", "done"] as const;
const KINDS = ["source", "label", "skill", "agent", "issue", "run"] as const;

const idOf = (kind: (typeof KINDS)[number], number: number) =>
  `${KINDS.indexOf(kind)}0000000-0000-4000-8000-${String(number).padStart(12, "0")}`;

/** One issue in a hundred has each of these words, in its description only. */
export const rareWord = (number: number) => `part${number % 100}x`;

/** Brings in 28 days of work as an import. */
export async function importHistory({ api }: Muster) {
  const source = {
    id: idOf("source", 0),
    name: "History",
    issue_prefix: "BIG",
    highest_number: SIZES.issues,
    repos: [],
  };
  const { import_id } = (await api.POST("/api/import/start", { body: { source } })).data!;
  const began = Date.now() - SPAN_MS;

  async function send(
    kind: (typeof KINDS)[number],
    count: number,
    item: (number: number, at: string) => ImportItem,
  ) {
    for (let first = 0; first < count; first += BATCH) {
      const records = Array.from({ length: Math.min(BATCH, count - first) }, (_, index) => {
        const created_at = new Date(began + (SPAN_MS * (first + index)) / count).toISOString();
        return { id: idOf(kind, first + index), created_at, item: item(first + index, created_at) };
      });
      const receipts = (await api.POST("/api/import/records", { body: { import_id, records } })).data!;
      const refused = receipts.find(({ fate }) => fate !== "created");
      if (refused) throw new Error(`a ${kind} was not imported: ${refused.remarks.join(" ")}`);
    }
  }

  await send("label", LABELS, (number) => ({ label: { name: `label-${number}` } }));
  await send("skill", SIZES.skills, (number) => ({
    skill: {
      name: `skill-${number}`,
      description: "How totals are rounded",
      content: "Round once, at the end.\n".repeat(100),
    },
  }));
  await send("agent", SIZES.agents, (number) => ({
    agent: {
      settings: { name: `agent-${number}`, instructions: "Run the tests before you finish. ".repeat(20) },
      skill_ids: [idOf("skill", number % SIZES.skills)],
      disabled_skill_ids: [],
    },
  }));
  await send("issue", SIZES.issues, (number, at) => ({
    issue: {
      number: number + 1,
      identifier: `BIG-${number + 1}`,
      position: number,
      title: `Reconcile the totals of order ${number}`,
      description: `${"Totals in the cart differ from the invoice by one cent. ".repeat(5)}See ${rareWord(number)}.`,
      status_category: STATUSES[number % STATUSES.length]!,
      priority: "none",
      assignee: { type: "agent", id: idOf("agent", Math.floor(number / 7) % SIZES.agents) },
      label_ids: [idOf("label", number % LABELS)],
      properties: {},
      metadata: {},
      subscribers: [],
      updated_at: at,
      last_activity_at: at,
    },
  }));
  const tokens = { input_tokens: 1200, output_tokens: 300, cache_read_tokens: 0, cache_write_tokens: 0 };
  await send("run", SIZES.runs, (number, at) => ({
    run: {
      agent_id: idOf("agent", number % SIZES.agents),
      issue_id: idOf("issue", number % SIZES.issues),
      status: "completed",
      kind: "direct",
      purpose: "own",
      priority: "none",
      attempt: 1,
      max_attempts: 1,
      trigger_summary: "",
      started_at: at,
      completed_at: at,
      usage: [
        {
          provider: "claude",
          model: `model-${number % 4}`,
          ...tokens,
          cost_source: "reported",
          cost_usd_ticks: 1e8,
        },
      ],
      transcript: [],
    },
  }));
  await api.POST("/api/import/finish", { body: { import_id } });
}

/** A teammate assigns issues to the owner, who hears of each. */
export async function fillInbox(muster: Muster) {
  const teammate = await muster.member("Sample Teammate");
  const updates = {
    assignee_type: "member",
    assignee_id: (await muster.api.GET("/api/me")).data!.id,
  } as const;
  for (let filled = 0; filled < SIZES.notices;) {
    const query = { status: "backlog", offset: filled, limit: 100 };
    const issue_ids = (await muster.api.GET("/api/issues", { params: { query } })).data!.issues.map(
      ({ id }) => id,
    );
    await teammate.api.POST("/api/issues/batch-update", { body: { issue_ids, updates } });
    filled += issue_ids.length;
  }
}
