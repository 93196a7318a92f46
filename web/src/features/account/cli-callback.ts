export interface Callback {
  url: URL;
  /** Whether it is on the browser's own computer. */
  isLocal: boolean;
}

/** Where a command line asks to be sent a token, with its state added. */
export function parseCallback(search: string): Callback | undefined {
  const query = new URLSearchParams(search);
  const url = URL.parse(query.get("cli_callback") ?? "");
  if (!url || !["http:", "https:"].includes(url.protocol) || url.username || url.password) return undefined;
  url.searchParams.set("state", query.get("cli_state") ?? "");
  return { url, isLocal: /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname) };
}
