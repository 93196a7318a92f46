import { useRouter } from "@tanstack/react-router";
import { ArrowRight } from "lucide-react";

import type { InboxEntry } from "@/api/schema";
import { currentWorkspace } from "@/api/session";
import { Button } from "@/ui/button";
import { Column } from "@/ui/page";
import { Sentence } from "@/ui/sentence";
import { Badge } from "@/ui/states";
import { Ago } from "@/ui/time";

import { t } from "./strings";

/** An entry that is about no issue. */
export function Alert({ entry: { kind, need, title, excerpt, link, updated_at } }: { entry: InboxEntry }) {
  const { history } = useRouter();
  return (
    <div className="overflow-y-auto">
      <Column>
        <div className="space-y-3">
          <div className="flex items-center gap-2">
            <Badge tone={need ? "danger" : "neutral"}>{t.kinds[kind]}</Badge>
            <Ago instant={updated_at} />
          </div>
          <h2 className="text-[1.375rem]/8 font-semibold tracking-tight wrap-anywhere">{title}</h2>
          <p className="text-base whitespace-pre-wrap wrap-anywhere">
            <Sentence>{excerpt}</Sentence>
          </p>
          {link && (
            <Button variant="primary" onClick={() => history.push(`/${currentWorkspace().slug}/${link}`)}>
              {t.open}
              <ArrowRight className="size-3.5" />
            </Button>
          )}
        </div>
      </Column>
    </div>
  );
}
