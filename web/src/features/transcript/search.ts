export interface TranscriptSearch {
  /** The step to show. */
  step?: number;
  /** Only the steps that hold this text. */
  q?: string;
  /** Only the steps that failed. */
  failed?: true;
}

export function parseTranscriptSearch({ step, q, failed }: Record<string, unknown>): TranscriptSearch {
  return {
    step: typeof step === "number" ? step : undefined,
    q: q ? String(q) : undefined,
    failed: failed === true || undefined,
  };
}
