import clsx from "clsx";
import { Bot, Users } from "lucide-react";

const SIZES = { sm: "size-5 text-[9px]", md: "size-7 text-xs", lg: "size-11 text-base" };
/** No yellow, which turns muddy when dark enough for white text, and no red, which reads as a failure. */
const HUES = [45, 150, 170, 190, 210, 235, 255, 275, 300, 325, 350];
const DOTS = { online: "bg-success", busy: "bg-progress", offline: "bg-line-strong" };

export type AvatarSize = keyof typeof SIZES;
export type Dot = keyof typeof DOTS;

interface AvatarProps {
  name: string;
  /** People are round with initials. The rest are square: an agent is pale, and a squad is solid. */
  kind: "person" | "agent" | "squad" | "workspace";
  size?: AvatarSize;
  dot?: Dot;
  /** A URL, shown in place of the icon or the initials. */
  picture?: string;
}

/** Decorative: put the name beside it, or label what holds it. */
export function Avatar({ name, kind, size = "sm", dot, picture }: AvatarProps) {
  const hue = HUES[[...name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)!) % HUES.length, 0)];
  const colours =
    kind === "agent"
      ? {
          background: `light-dark(oklch(0.92 0.06 ${hue}), oklch(0.36 0.07 ${hue}))`,
          color: `light-dark(oklch(0.42 0.13 ${hue}), oklch(0.88 0.09 ${hue}))`,
        }
      : { background: `oklch(0.5 0.11 ${hue})`, color: "white" };
  return (
    <span
      aria-hidden
      style={colours}
      className={clsx(
        "relative inline-grid shrink-0 place-items-center leading-none font-semibold",
        kind === "person" ? "rounded-full" : "rounded-[28%]",
        SIZES[size],
      )}
    >
      {picture ? (
        <img src={picture} alt="" className="absolute size-full rounded-[inherit] object-cover" />
      ) : kind === "agent" ? (
        <Bot className="size-[68%] stroke-2" />
      ) : kind === "squad" ? (
        <Users className="size-[62%] stroke-2" />
      ) : (
        initials(name)
      )}
      {dot && (
        <span
          className={clsx(
            "absolute -right-0.5 -bottom-0.5 size-[30%] max-h-2.5 max-w-2.5 rounded-full ring-2 ring-raised",
            DOTS[dot],
          )}
        />
      )}
    </span>
  );
}

function initials(name: string): string {
  const words = name.trim().split(/\s+/, 2);
  return words.map((word) => [...word][0]?.toUpperCase()).join("");
}
