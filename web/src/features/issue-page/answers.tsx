import { useMutation } from "@tanstack/react-query";
import { Check } from "lucide-react";

import { api, byId } from "@/api/client";
import { write } from "@/api/live";
import type { Comment } from "@/api/schema";
import { Button } from "@/ui/button";
import { toastError } from "@/ui/states";

import { t } from "./strings";

/** A click for each way to settle an open question or plan. */
export function Answers({ id, type, question }: Pick<Comment, "id" | "type" | "question">) {
  const answer = useMutation({
    mutationFn: (text: string | null) =>
      write(
        text === null
          ? api.POST("/api/comments/{id}/approve", byId(id))
          : api.POST("/api/comments/{id}/answer", { ...byId(id), body: { text } }),
      ),
    onError: toastError,
  });
  const propsFor = (text: string | null) => ({
    disabled: answer.isPending,
    busy: answer.isPending && answer.variables === text,
    onClick: () => answer.mutate(text),
  });
  return (
    <>
      {type === "plan" && (
        <Button variant="primary" {...propsFor(null)}>
          {!answer.isPending && <Check className="size-3.5" />}
          {t.approvePlan}
        </Button>
      )}
      {question?.options.map((option) => (
        <Button
          key={option}
          className="h-auto! min-h-7.5 py-1 text-left whitespace-normal! wrap-anywhere"
          {...propsFor(option)}
        >
          {option}
        </Button>
      ))}
    </>
  );
}
