import { useQuery } from "@tanstack/react-query";
import { toast } from "sonner";

import { api, body, byId } from "@/api/client";
import { write } from "@/api/live";
import { Dialog } from "@/ui/dialog";
import { Form } from "@/ui/form";
import { Loaded } from "@/ui/states";

import { Diff, isEmpty } from "./diff";
import { OUTSIDE } from "./queries";
import { t } from "./strings";

export function RefreshDialog({ id, onClose }: { id: string; onClose: () => void }) {
  const preview = useQuery({
    queryKey: ["skills", id, "refresh"],
    queryFn: () => body(api.POST("/api/skills/{id}/refresh/preview", byId(id))),
    ...OUTSIDE,
  });

  async function apply(expected_digest: string) {
    const refreshed = write(api.POST("/api/skills/{id}/refresh", { ...byId(id), body: { expected_digest } }));
    // The source may have moved on, and then the next try must be of what is shown.
    refreshed.catch(() => preview.refetch());
    toast.success(t.savedAs((await refreshed).version));
    onClose();
  }

  return (
    <Dialog title={t.refreshTitle} wide onClose={onClose}>
      <Loaded query={preview}>
        {({ diff, digest }) =>
          isEmpty(diff) ? (
            <Diff diff={diff} ifEmpty={t.upToDate} />
          ) : (
            <Form action={t.apply} submit={() => apply(digest)}>
              <p className="text-soft">{t.refreshConsequence}</p>
              <Diff diff={diff} ifEmpty={t.upToDate} />
            </Form>
          )
        }
      </Loaded>
    </Dialog>
  );
}
