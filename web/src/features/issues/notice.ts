import {
  Ban,
  CircleAlert,
  CirclePause,
  CircleSlash,
  type LucideIcon,
  MessageCircleQuestion,
} from "lucide-react";

import type { Issue, NoticeKind } from "@/api/schema";
import type { Tone } from "@/ui/states";

export const NOTICE_LOOKS: Record<NoticeKind, { tone: Tone; icon: LucideIcon }> = {
  question: { tone: "warning", icon: MessageCircleQuestion },
  blocked: { tone: "danger", icon: Ban },
  failed: { tone: "danger", icon: CircleAlert },
  stopped: { tone: "neutral", icon: CirclePause },
  not_started: { tone: "neutral", icon: CirclePause },
  no_changes: { tone: "neutral", icon: CircleSlash },
};

export function needsPerson({ notice, status_category: status }: Issue): boolean {
  return (
    status === "in_review" ||
    status === "blocked" ||
    (Boolean(notice) && status !== "done" && status !== "cancelled")
  );
}
