import type { Runtime } from "@/api/schema";
import { Sentence } from "@/ui/sentence";
import { Callout } from "@/ui/states";

import { Holds } from "./holds";
import { t } from "./page-strings";

export function RuntimeNotice({ runtime }: { runtime: Runtime }) {
  if (runtime.holds.length > 0) return <Holds runtime={runtime} />;
  const notice = runtime.notice ?? (runtime.login === "signed_out" && t.signedOut);
  return (
    notice && (
      <Callout tone="warning" title={t.needsAttention}>
        <p>
          <Sentence>{notice}</Sentence>
        </p>
      </Callout>
    )
  );
}
