import { SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";

import { Input } from "./form";
import { Empty } from "./states";
import { t } from "./strings";
import { Windowed } from "./windowed";

interface FilteredRowsProps<T> {
  label: string;
  items: T[];
  children: (item: T) => ReactNode;
}

/** A page's rows, under a box that narrows them by name and description. */
export function FilteredRows<T extends { name: string; description: string }>({
  label,
  items,
  children,
}: FilteredRowsProps<T>) {
  const [filter, setFilter] = useState("");
  const wanted = filter.trim().toLowerCase();
  const shown = items.filter(({ name, description }) =>
    `${name} ${description}`.toLowerCase().includes(wanted),
  );
  return (
    <>
      <div className="border-b px-4 py-2 md:px-5">
        <Input
          type="search"
          aria-label={label}
          placeholder={t.filter}
          value={filter}
          onValue={setFilter}
          className="md:max-w-64"
        />
      </div>
      <div>
        <Windowed items={shown} estimate={56}>
          {children}
        </Windowed>
      </div>
      {shown.length === 0 && <Empty icon={SearchX} title={t.noMatches} />}
    </>
  );
}
