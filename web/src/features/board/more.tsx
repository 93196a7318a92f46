import { useMutation } from "@tanstack/react-query";
import { useEffect } from "react";

import { loadMoreIssues } from "@/features/issues/queries";
import { Button } from "@/ui/button";
import { toastError } from "@/ui/states";

import type { Lane } from "./lanes";
import { t } from "./strings";

/** The end of a lane that has further pages. `eager` loads the next without being asked. */
export function More({ lane, eager }: { lane: Lane; eager?: boolean }) {
  const {
    mutate: load,
    isPending,
    isError,
  } = useMutation({ mutationFn: () => loadMoreIssues(lane.filter), onError: toastError });
  const due = eager && !isPending && !isError;
  useEffect(() => {
    // The pause lets the last page reach the screen, after which this may no longer be near the end.
    const timer = due ? setTimeout(load, 30) : undefined;
    return () => clearTimeout(timer);
  }, [due, load]);
  return (
    <Button variant="ghost" busy={isPending} onClick={() => load()} className="mb-2 w-full justify-center">
      {t.loadMore}
    </Button>
  );
}
