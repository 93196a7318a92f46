import { useQuery } from "@tanstack/react-query";
import { OctagonMinus, X } from "lucide-react";

import { Button } from "@/ui/button";

import { issueQuery } from "./queries";
import { t } from "./strings";

/** One of a new issue's blockers. A click takes it away. */
export function BlockerPill({ id, onRemove }: { id: string; onRemove: () => void }) {
  const issue = useQuery(issueQuery(id)).data;
  return (
    <Button variant="pill" title={issue?.title} onClick={onRemove}>
      <OctagonMinus className="text-danger" />
      {t.blockedBy(issue?.identifier ?? "…")}
      <X role="img" aria-label={t.removeBlocker} className="size-3 text-muted" />
    </Button>
  );
}
