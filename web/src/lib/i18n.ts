import { currentLanguage } from "./preferences";

/**
 * A feature's strings. The Chinese must have the shape of the English, so a missing string is a type error.
 * Read a string where it is shown, not at the top of a module: the language can change.
 */
export function catalogue<T extends object>(en: T, zh: NoInfer<T>): T {
  return new Proxy(en, { get: (_, key) => Reflect.get(currentLanguage() === "zh-Hans" ? zh : en, key) });
}

/** An English count with its noun: `plural(2, "file")` is "2 files". */
export function plural(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
