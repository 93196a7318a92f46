import { create } from "zustand";
import { persist } from "zustand/middleware";

export type Language = "en" | "zh-Hans";
export type Theme = "system" | "light" | "dark";

interface Preferences {
  theme: Theme;
  /** A copy of the profile's choice, for the pages that show before it loads. Empty follows the browser. */
  language: string;
  lastWorkspace?: string;
  splitDiffs?: boolean;
}

export const usePreferences = create<Preferences>()(
  persist((): Preferences => ({ theme: "system", language: "" }), { name: "muster.preferences" }),
);

export function currentLanguage(): Language {
  const chosen = usePreferences.getState().language || globalThis.navigator?.language;
  return chosen?.startsWith("zh") ? "zh-Hans" : "en";
}
