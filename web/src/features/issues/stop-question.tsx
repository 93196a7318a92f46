import type { Run } from "@/api/schema";
import { AgentAvatar } from "@/features/agents/agent-avatar";
import { Button } from "@/ui/button";
import { Dialog } from "@/ui/dialog";

import { t } from "./strings";

interface StopQuestionProps {
  runs: Run[];
  onAnswer: (stop: boolean) => void;
}

export function StopQuestion({ runs, onAnswer }: StopQuestionProps) {
  const { agent_id, agent_name } = runs[0]!;
  return (
    <div className="space-y-3 p-3">
      <p className="flex items-center gap-2 font-medium">
        {runs.length === 1 && <AgentAvatar id={agent_id} />}
        {runs.length === 1 ? t.stillWorking(agent_name) : t.stillRunning(runs.length)}
      </p>
      <p className="text-soft">{t.runGoesOn}</p>
      <div className="flex justify-end gap-2">
        <Button variant="danger" onClick={() => onAnswer(true)}>
          {t.stopRun}
        </Button>
        <Button autoFocus variant="primary" onClick={() => onAnswer(false)}>
          {t.letFinish}
        </Button>
      </div>
    </div>
  );
}

export function StopDialog({ runs, onAnswer, onClose }: StopQuestionProps & { onClose: () => void }) {
  function answer(stop: boolean) {
    onClose();
    onAnswer(stop);
  }
  return (
    <Dialog bare title={t.change.assignee} onClose={onClose}>
      <StopQuestion runs={runs} onAnswer={answer} />
    </Dialog>
  );
}
