const SCALES: Record<string, number> = { "": 1, k: 1e3, m: 1e6, b: 1e9, 万: 1e4, 亿: 1e8 };

/** A figure as people type one: `1,500`, `$20`, `2.5M`, `50万`. `NaN` for anything else. */
export function readAmount(text: string): number {
  const plain = text.normalize("NFKC").replaceAll(/\s/g, "").toLowerCase();
  // A comma only groups thousands. Read so, the 2,5 that means 2.5 in Europe would be ten times too much.
  const [, figure, scale = ""] = /^\$?((?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d+)?)([kmb万亿]?)$/.exec(plain) ?? [];
  return figure ? Number(figure.replaceAll(",", "")) * SCALES[scale]! : NaN;
}
