import { tokenize } from "./syntax";

export interface SyntaxRequest {
  path: string;
  /** Each side of a hunk, as only a whole side reads as source code. */
  old: string;
  new: string;
}

addEventListener("message", ({ data, ports: [reply] }: MessageEvent<SyntaxRequest>) =>
  reply!.postMessage({ old: tokenize(data.path, data.old), new: tokenize(data.path, data.new) }, []),
);
