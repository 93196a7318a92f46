/** What is offered for labels, statuses and options. Each shows on both a light and a dark surface. */
export const COLOURS = {
  red: "#e5484d",
  orange: "#f76b15",
  yellow: "#e2a60c",
  green: "#30a46c",
  teal: "#12a594",
  blue: "#0090ff",
  indigo: "#5b5bd6",
  purple: "#a352d6",
  pink: "#e0479e",
  grey: "#8b8d98",
};

/** Goes round the palette, so that things made one after another differ. */
export function nthColour(index: number): string {
  const colours = Object.values(COLOURS);
  return colours[(index * 3 + 5) % colours.length]!;
}
