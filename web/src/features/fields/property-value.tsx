import {
  Calendar,
  CircleChevronDown,
  CircleUserRound,
  Hash,
  Link2,
  ListChecks,
  type LucideIcon,
  SquareCheck,
  Type,
  UsersRound,
} from "lucide-react";

import type { ActorType, Property, PropertyType } from "@/api/schema";
import { t } from "@/features/issues/strings";
import { useActorNames } from "@/features/workspace/actor";
import { formatDate } from "@/lib/format";

import { Chip, Swatch } from "./chips";

export const PROPERTY_ICONS: Record<PropertyType, LucideIcon> = {
  text: Type,
  number: Hash,
  select: CircleChevronDown,
  multi_select: ListChecks,
  date: Calendar,
  checkbox: SquareCheck,
  url: Link2,
  actor: CircleUserRound,
  multi_actor: UsersRound,
};

/** A property's value as a list, which is empty if it is not set. */
export const listOf = (value: unknown): unknown[] => [value ?? []].flat();

export function PropertyValue({ property, value }: { property: Property; value: unknown }) {
  const nameOf = useActorNames();
  const values = listOf(value);
  if (property.type === "select" || property.type === "multi_select") {
    const chosen = property.config.options.filter(({ id }) => values.includes(id));
    return chosen.map(({ id, name, color }) => (
      <Chip key={id} icon={<Swatch color={color} />}>
        {name}
      </Chip>
    ));
  }

  function text(one: unknown): string {
    switch (property.type) {
      case "date":
        return formatDate(String(one));
      case "checkbox":
        return one ? t.yes : t.no;
      case "url":
        return String(one).replace(/^https?:\/\//, "");
      case "actor":
      case "multi_actor": {
        const [type, id] = String(one).split(":");
        return nameOf({ type: type as ActorType, id });
      }
      default:
        return String(one);
    }
  }
  return <span className="truncate">{values.map(text).join(", ")}</span>;
}
