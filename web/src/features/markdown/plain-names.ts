/** One thing that a teammate can be called. */
export interface Name {
  text: string;
  /** What a link to them would hold. */
  url: string;
}

/** An `@` that is not inside an address or a path. */
const SIGN = /(?<![A-Za-z0-9@/\\-])@(?=\S)/g;
/** Chinese, Japanese and Korean put no space after a name. */
const GOES_ON = /^[-_./@]?(?![\u2e80-\u{10ffff}])[\p{Alphabetic}\p{N}]/u;

const folded = (text: string) => text.toLowerCase().replaceAll(/[-_]/g, " ");

/** The server's rule: the longest name that starts the text, unless it fits two teammates. */
function meaning(text: string, names: Name[]): Name | undefined {
  const fits = ({ text: name }: Name) =>
    name !== "" &&
    folded(text.slice(0, name.length)) === folded(name) &&
    !GOES_ON.test(text.slice(name.length));
  const [best, ...others] = names.filter(fits).toSorted((a, b) => b.text.length - a.text.length);
  return others.some((other) => other.text.length === best!.text.length && other.url !== best!.url)
    ? undefined
    : best;
}

/** Cuts text into what is plain and each `@name`, as it was typed. */
export function splitAtNames(text: string, names: Name[]): (string | Name)[] {
  const parts: (string | Name)[] = [];
  let from = 0;
  for (const { index } of text.matchAll(SIGN)) {
    const name = index >= from && meaning(text.slice(index + 1), names);
    if (!name) continue;
    const to = index + 1 + name.text.length;
    parts.push(text.slice(from, index), { text: text.slice(index, to), url: name.url });
    from = to;
  }
  return [...parts, text.slice(from)].filter(Boolean);
}
