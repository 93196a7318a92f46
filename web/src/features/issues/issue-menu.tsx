import { CircleOff } from "lucide-react";
import { useState } from "react";

import { OptionList } from "@/ui/picker";

import { NONE } from "./filter";
import { useFoundIssues } from "./search";

interface IssueMenuProps {
  label: string;
  /** What choosing no issue is called, if that is offered. */
  none?: string;
  value?: string;
  except?: (string | undefined)[];
  onPick: (id: string) => void;
}

/** Chooses any issue of the workspace, by its key or its words. */
export function IssueMenu({ none, except = [], ...list }: IssueMenuProps) {
  const [search, setSearch] = useState("");
  const found = useFoundIssues(search).options.filter(({ value }) => !except.includes(value));
  const nothing = none ? [{ value: NONE, label: none, icon: <CircleOff className="text-muted" /> }] : [];
  return (
    <OptionList {...list} options={search.trim() ? found : [...nothing, ...found]} onSearch={setSearch} />
  );
}
