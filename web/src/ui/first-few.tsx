import { type ReactNode, useState } from "react";

import { Button } from "./button";
import { t } from "./strings";

interface FirstFewProps<T> {
  items: T[];
  few: number;
  children: (shown: T[]) => ReactNode;
}

/** The start of a list, and a button for the rest. */
export function FirstFew<T>({ items, few, children }: FirstFewProps<T>) {
  const [all, setAll] = useState(false);
  return (
    <>
      {children(all ? items : items.slice(0, few))}
      {!all && items.length > few && (
        <Button variant="ghost" onClick={() => setAll(true)}>
          {t.showAll}
        </Button>
      )}
    </>
  );
}
