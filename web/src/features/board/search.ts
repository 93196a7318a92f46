/** The board's filters, as the URL holds them. */
export interface BoardSearch {
  working?: true;
  project?: string;
  assignee?: string;
}

const text = (value: unknown) => (typeof value === "string" ? value : undefined);

export function parseBoardSearch({ working, project, assignee }: Record<string, unknown>): BoardSearch {
  return { working: working === true || undefined, project: text(project), assignee: text(assignee) };
}
