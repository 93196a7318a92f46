import type { Action, ActorType, Priority } from "@/api/schema";
import { t as issues } from "@/features/issues/strings";
import type { Actor } from "@/features/workspace/actor";
import { formatDate } from "@/lib/format";

import { t } from "./strings";

type Details = Record<string, string | undefined>;

interface Names {
  actor: (actor: Actor) => string;
  status: (key: string) => string;
}

const dated = (field: string, to?: string) => (to ? t.did.date(field, formatDate(to)) : t.did.noDate(field));

const pullName = ({ repository, number }: Details) => `${repository}#${number}`;

/** A value may be text, a number, a boolean or a list. */
function set(name = "", value: unknown): string {
  if (value === null || value === undefined) return t.did.cleared(name);
  const shown = typeof value === "boolean" ? (value ? t.yes : t.no) : [value].flat().join(", ");
  return t.did.set(name, /^\d{4}-\d\d-\d\d$/.test(shown) ? formatDate(shown) : shown);
}

/** The changes that the history tells, each as a phrase that follows its actor's name. */
const PHRASES: Partial<Record<Action, (details: Details, names: Names) => string>> = {
  created: () => t.did.created,
  deleted: () => t.did.deleted,
  imported: () => t.did.imported,
  restored: () => t.did.restored,
  status_changed: ({ from = "", to = "", from_name, to_name }, { status }) =>
    t.did.status(status(from) || (from_name ?? from), status(to) || (to_name ?? to)),
  priority_changed: ({ to }) => t.did.priority(issues.priorities[to as Priority]),
  assignee_changed: ({ to_type, to_id }, { actor }) =>
    to_id ? t.did.assigned(actor({ type: to_type as ActorType, id: to_id })) : t.did.unassigned,
  title_changed: ({ to = "" }) => t.did.title(to),
  description_updated: () => t.did.description,
  start_date_changed: ({ to }) => dated(issues.fields.start_date, to),
  due_date_changed: ({ to }) => dated(issues.fields.due_date, to),
  project_changed: ({ to_name }) => (to_name ? t.did.project(to_name) : t.did.noProject),
  parent_changed: ({ to_name }) => (to_name ? t.did.parent(to_name) : t.did.noParent),
  stage_changed: ({ to }) => (to ? t.did.stage(Number(to)) : t.did.noStage),
  model_changed: ({ to }) => (to ? t.did.model(to) : t.did.noModel),
  label_added: ({ name = "" }) => t.did.labelled(name),
  label_removed: ({ name = "" }) => t.did.unlabelled(name),
  property_changed: ({ name, to, to_name }) => set(name, to_name ?? to),
  metadata_changed: ({ key, to }) => set(key, to),
  branch_pushed: () => t.did.pushed,
  check_added: ({ name = "" }) => t.did.checkAdded(name),
  check_changed: ({ name = "" }) => t.did.checkChanged(name),
  check_removed: ({ name = "" }) => t.did.checkRemoved(name),
  checks_passed: ({ branch = "" }) => t.did.checksPassed(branch),
  checks_failed: ({ branch = "", failed }) => t.did.checksFailed(branch, [failed].flat().join(", ")),
  approved: () => t.did.approved,
  changes_requested: () => t.did.changesRequested,
  merged: ({ base = "" }) => t.did.merged(base),
  pull_request_linked: (pull) => t.did.pullLinked(pullName(pull)),
  pull_request_merged: (pull) => t.did.pullMerged(pullName(pull)),
  pull_request_closed: (pull) => t.did.pullClosed(pullName(pull)),
  pull_request_feedback: (pull) => (pull.ci_failed ? t.did.ciRelayed : t.did.commentsRelayed)(pullName(pull)),
  wake_refused: ({ text = "" }) => t.did.couldNotWake(text.replace(/\.$/, "")),
  chain_continued: () => t.did.continued,
  blocker_added: ({ identifier = "" }) => t.did.blocked(identifier),
  blocker_removed: ({ identifier = "" }) => t.did.unblocked(identifier),
  stage_finished: ({ stage }) => t.did.stageFinished(stage),
  squad_leader_evaluated({ outcome, reason }) {
    const what = t.did.led[outcome as keyof typeof t.did.led];
    return reason ? t.did.because(what, reason) : what;
  },
};

/** Decisions, which a reader must not have to unfold. */
const DECISIONS = new Set<Action>([
  "squad_leader_evaluated",
  "approved",
  "changes_requested",
  "merged",
  "pull_request_merged",
  "wake_refused",
]);

export const isDecision = (action: Action) => DECISIONS.has(action);

export const isTold = (action: Action) => action in PHRASES;

export function phrase({ action, details }: { action: Action; details: object }, names: Names) {
  return PHRASES[action]?.(details as Details, names);
}
