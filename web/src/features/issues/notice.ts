import {
  Ban,
  CircleAlert,
  CirclePause,
  CircleSlash,
  ClipboardCheck,
  Hourglass,
  type LucideIcon,
  MessageCircleQuestion,
  Repeat,
} from "lucide-react";

import type { NoticeKind } from "@/api/schema";
import type { Tone } from "@/ui/states";

export const NOTICE_LOOKS: Record<NoticeKind, { tone: Tone; icon: LucideIcon }> = {
  question: { tone: "warning", icon: MessageCircleQuestion },
  plan: { tone: "warning", icon: ClipboardCheck },
  chain_stopped: { tone: "warning", icon: Repeat },
  waiting: { tone: "warning", icon: Hourglass },
  blocked: { tone: "danger", icon: Ban },
  failed: { tone: "danger", icon: CircleAlert },
  stopped: { tone: "neutral", icon: CirclePause },
  not_started: { tone: "neutral", icon: CirclePause },
  no_changes: { tone: "neutral", icon: CircleSlash },
};
