import { type ReactNode, useEffect } from "react";

interface GateProps {
  title: string;
  hint?: ReactNode;
  children: ReactNode;
}

/** The frame of every page that comes before a workspace. */
export function Gate({ title, hint, children }: GateProps) {
  useEffect(() => {
    document.title = title;
  }, [title]);
  return (
    <main className="grid min-h-dvh place-items-center p-4">
      <div className="card w-full max-w-sm space-y-4 p-7 **:[[type=submit]]:h-9 **:[[type=submit]]:w-full **:[[type=submit]]:justify-center">
        <img src="/icon.svg" alt="" className="size-10" />
        <div className="space-y-1 wrap-anywhere">
          <h1 className="text-lg font-semibold tracking-tight">{title}</h1>
          {hint && <p className="text-soft">{hint}</p>}
        </div>
        {children}
      </div>
    </main>
  );
}

export const WIDE = "h-9! w-full justify-center";
