import { useIsMutating } from "@tanstack/react-query";

export const UPLOAD_KEY = ["upload"];

/** Whether a file is on its way into an editor. Text that was sent now would not hold its link. */
export function useUploading(): boolean {
  return useIsMutating({ mutationKey: UPLOAD_KEY }) > 0;
}
