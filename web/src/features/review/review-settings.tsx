import { useQuery } from "@tanstack/react-query";
import { Plus, X } from "lucide-react";

import { reread } from "@/api/cache";
import { api, byId } from "@/api/client";
import type { Reviewer, UpdateReviewSettings } from "@/api/schema";
import { useAgents } from "@/features/agents/queries";
import { ActorAvatar, ActorName } from "@/features/workspace/actor";
import { useIsAdmin, useMembers } from "@/features/workspace/queries";
import { useAtOnce } from "@/ui/at-once";
import { Button, IconButton } from "@/ui/button";
import { RowGroup, Section } from "@/ui/page";
import { Picker } from "@/ui/picker";
import { Loaded } from "@/ui/states";
import { SwitchRow } from "@/ui/switch-row";

import { reviewSettingsQuery } from "./queries";
import { t } from "./strings";

/** Who reviews a project's work, and whether the server keeps its patches. */
export function ReviewSettings({ project }: { project: string }) {
  const query = useQuery(reviewSettingsQuery(project));
  const isAdmin = useIsAdmin();
  async function save(body: UpdateReviewSettings) {
    await api.PATCH("/api/projects/{id}/review-settings", { ...byId(project), body });
    await reread(reviewSettingsQuery(project));
  }
  const [reviewers, setReviewers] = useAtOnce(query.data?.reviewers ?? [], (all) => save({ reviewers: all }));
  return (
    <>
      <Section
        title={t.reviewers}
        hint={t.reviewersHint}
        action={
          query.data && (
            <AddReviewer chosen={reviewers} onPick={(added) => setReviewers([...reviewers, added])} />
          )
        }
      >
        <Loaded query={query}>
          {() => (
            <RowGroup>
              {reviewers.length === 0 && <p className="px-3.5 py-3 text-muted">{t.noReviewers}</p>}
              {reviewers.map(({ reviewer_type: type, reviewer_id: id }) => (
                <div key={id} className="list-row pr-2! pl-3.5!">
                  <ActorAvatar type={type} id={id} />
                  <span className="truncate font-medium">
                    <ActorName type={type} id={id} />
                  </span>
                  <span className="flex-1 truncate text-right text-xs text-muted">
                    {type === "agent" ? t.agentReviews : t.personReviews}
                  </span>
                  <IconButton
                    icon={X}
                    label={t.removeReviewer}
                    onClick={() => setReviewers(reviewers.filter(({ reviewer_id }) => reviewer_id !== id))}
                  />
                </div>
              ))}
            </RowGroup>
          )}
        </Loaded>
      </Section>
      {query.data && (
        <Section title={t.patches}>
          <RowGroup>
            <SwitchRow
              label={t.storePatches}
              hint={t.storePatchesHint}
              disabled={!isAdmin && !query.data.store_patches}
              checked={query.data.store_patches}
              save={(store_patches) => save({ store_patches })}
            />
          </RowGroup>
        </Section>
      )}
    </>
  );
}

function AddReviewer({ chosen, onPick }: { chosen: Reviewer[]; onPick: (reviewer: Reviewer) => void }) {
  const candidates = [
    ...useAgents().map(({ id, name }) => ({ type: "agent", id, name, group: t.agents }) as const),
    ...useMembers().map(({ user_id: id, name }) => ({ type: "member", id, name, group: t.people }) as const),
  ].filter(({ id }) => !chosen.some(({ reviewer_id }) => reviewer_id === id));
  return (
    <Picker
      label={t.addReviewer}
      options={candidates.map(({ type, id, name, group }) => ({
        value: id,
        label: name,
        group,
        icon: <ActorAvatar type={type} id={id} />,
      }))}
      onPick={(reviewer_id) =>
        onPick({ reviewer_id, reviewer_type: candidates.find(({ id }) => id === reviewer_id)!.type })
      }
      trigger={
        <Button>
          <Plus />
          {t.addReviewer}
        </Button>
      }
    />
  );
}
