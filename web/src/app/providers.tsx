import { QueryClientProvider } from "@tanstack/react-query";
import { Tooltip } from "radix-ui";
import { type CSSProperties, Fragment, type ReactNode, useLayoutEffect } from "react";
import { Toaster } from "sonner";

import { queryClient } from "@/api/cache";
import { currentLanguage, usePreferences } from "@/lib/preferences";

import { t } from "./strings";

const TOAST_COLOURS = {
  "--normal-bg": "var(--color-raised)",
  "--normal-text": "var(--color-ink)",
  "--normal-border": "var(--color-line)",
  fontFamily: "inherit",
} as CSSProperties;

export function Providers({ children }: { children: ReactNode }) {
  const theme = usePreferences((preferences) => preferences.theme);
  const language = usePreferences(currentLanguage);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    document.documentElement.lang = language;
  }, [theme, language]);

  return (
    <QueryClientProvider client={queryClient}>
      <Tooltip.Provider delayDuration={400}>
        {/* Strings are read while rendering, so a new language renders everything anew. */}
        <Fragment key={language}>{children}</Fragment>
        <Toaster theme={theme} style={TOAST_COLOURS} containerAriaLabel={t.notifications} />
      </Tooltip.Provider>
    </QueryClientProvider>
  );
}
