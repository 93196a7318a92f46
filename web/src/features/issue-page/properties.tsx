import { Cpu, Ellipsis, Layers, Tag } from "lucide-react";
import { type ComponentProps, useState } from "react";

import type { Issue } from "@/api/schema";
import { useAgent } from "@/features/agents/queries";
import { LabelChips } from "@/features/fields/chips";
import { openEditor } from "@/features/issues/actions";
import { editIssues } from "@/features/issues/edits";
import { type FieldInfo, FieldValue, useFields } from "@/features/issues/fields";
import { t as issues } from "@/features/issues/strings";
import { useRuntimes } from "@/features/machines/queries";
import { Button } from "@/ui/button";
import { OptionList, Popover } from "@/ui/picker";

import { RailSection } from "./rail-section";
import { StagePicker } from "./stage-picker";
import { t } from "./strings";

const ICON = "mx-0.5 text-muted";

/** A column in the rail. As pills, those that are not set wait behind one more. */
export function Properties({ issue, asPills }: { issue: Issue; asPills?: boolean }) {
  const [unfolded, setUnfolded] = useState(false);
  const all = !asPills || unfolded;
  const fields = useFields().filter((info) => all || isWorthAPill(issue, info));
  const look: Look = asPills
    ? { variant: "pill", className: "gap-1! pl-1.5! [&_.border]:border-0 [&_.border]:px-0.5" }
    : { variant: "ghost", className: "h-auto! min-h-8 w-full py-1.5 text-ink!" };

  const buttons = (
    <>
      {fields.map(({ field }) => (
        <Button
          key={field}
          {...look}
          aria-haspopup="dialog"
          onClick={(event) => openEditor([issue], field, event.currentTarget)}
        >
          {field === "labels" && issue.labels.length > 0 && !asPills ? (
            <AllLabels issue={issue} />
          ) : (
            <FieldValue field={field} values={issue} />
          )}
        </Button>
      ))}
      {issue.parent_issue_id && (all || issue.stage) && (
        <StagePicker issue={issue} parent={issue.parent_issue_id}>
          <Button {...look}>
            <Layers className={ICON} />
            {issue.stage ? t.stage(issue.stage) : <span className="text-muted">{t.noStage}</span>}
          </Button>
        </StagePicker>
      )}
      {(issue.model || (all && issue.assignee_type === "agent")) && <Model issue={issue} look={look} />}
    </>
  );

  if (!asPills) return <RailSection title={t.properties}>{buttons}</RailSection>;
  return (
    <section aria-label={t.properties} className="flex flex-wrap gap-1.5">
      {buttons}
      {!unfolded && (
        <Button variant="pill" aria-label={t.moreProperties} onClick={() => setUnfolded(true)}>
          <Ellipsis />
        </Button>
      )}
    </section>
  );
}

type Look = Pick<ComponentProps<typeof Button>, "variant" | "className">;

function isWorthAPill(issue: Issue, { field, property }: FieldInfo): boolean {
  if (property) return property.id in issue.properties;
  if (field === "labels") return issue.labels.length > 0;
  if (field === "start_date" || field === "due_date") return Boolean(issue[field]);
  return field === "project" ? Boolean(issue.project_id) : field !== "parent";
}

function AllLabels({ issue }: { issue: Issue }) {
  return (
    <>
      <span className="sr-only">{issues.fields.labels}: </span>
      <Tag className={`${ICON} mt-0.5 self-start`} />
      <span className="flex min-w-0 flex-wrap gap-1">
        <LabelChips labels={issue.labels} />
      </span>
    </>
  );
}

/** The model that this issue's runs use in place of the agent's own. */
function Model({ issue, look }: { issue: Issue; look: Look }) {
  const agent = useAgent(issue.assignee_id ?? "");
  const models = useRuntimes().find(({ id }) => id === agent?.runtime_id)?.models ?? [];
  const options = [
    { value: "", label: t.agentsModel, note: agent?.model },
    ...models.map(({ id, name }) => ({ value: id, label: name })),
  ];
  if (issue.model && !models.some(({ id }) => id === issue.model))
    options.push({ value: issue.model, label: issue.model });
  const { label } = options.find(({ value }) => value === (issue.model ?? ""))!;

  const trigger = (
    <Button {...look}>
      <span className="sr-only">{t.model}: </span>
      <Cpu className={ICON} />
      <span className={issue.model ? "truncate" : "text-muted"}>{label}</span>
    </Button>
  );
  return (
    <Popover label={t.model} trigger={trigger}>
      {(close) => {
        function pick(model: string) {
          close();
          void editIssues([issue], { model: model || null });
        }
        const create = { label: t.useModel, run: pick };
        return (
          <OptionList label={t.model} value={issue.model ?? ""} onPick={pick} {...{ options, create }} />
        );
      }}
    </Popover>
  );
}
