import { useMutation } from "@tanstack/react-query";
import { useEffect, useState } from "react";

import { loadMoreIssues } from "@/features/issues/lists";
import { useIsInSight } from "@/lib/hooks";
import { Button } from "@/ui/button";
import { toastError } from "@/ui/states";

import type { Group } from "./groups";
import { t } from "./strings";

/** Loading starts this many issues before the end. */
export const LOOK_AHEAD = 30;

/**
 * The end of a group that has further pages. `eager` loads the next without being asked. A group that shows nothing
 * yet loads once this is in sight.
 */
export function More({ group, eager }: { group: Group; eager?: boolean }) {
  const {
    mutate: load,
    isPending,
    isError,
  } = useMutation({ mutationFn: () => loadMoreIssues(group.listing), onError: toastError });
  const [button, setButton] = useState<HTMLButtonElement | null>(null);
  const inSight = useIsInSight(button);
  const due = (group.issues.length === 0 ? inSight : eager) && !isPending && !isError;
  useEffect(() => {
    // The pause lets the last page reach the screen, after which this may no longer be near the end.
    const timer = due ? setTimeout(load, 30) : undefined;
    return () => clearTimeout(timer);
  }, [due, load]);
  return (
    <Button
      ref={setButton}
      variant="ghost"
      busy={isPending}
      onClick={() => load()}
      className="my-1 w-full justify-center"
    >
      {t.loadMore}
    </Button>
  );
}
