import { ExternalLink } from "lucide-react";

import type { Member, Property } from "@/api/schema";
import { NONE } from "@/features/issues/filter";
import { t } from "@/features/issues/strings";
import { useMembers } from "@/features/workspace/queries";
import { Avatar } from "@/ui/avatar";
import { DateMenu } from "@/ui/date-menu";
import { type Option, OptionList } from "@/ui/picker";
import { ValueForm } from "@/ui/value-form";

import { SwatchIcon } from "./chips";
import { listOf } from "./property-value";

/** What a property can hold, if that is a list to choose from. */
export function usePropertyOptions(): (property: Property) => Option[] | undefined {
  const members = useMembers();
  return (property) => optionsOf(property, members);
}

function optionsOf({ type, config }: Property, members: Member[]): Option[] | undefined {
  switch (type) {
    case "select":
    case "multi_select":
      return config.options.map(({ id, name, color }) => ({
        value: id,
        label: name,
        icon: <SwatchIcon color={color} />,
      }));
    case "actor":
    case "multi_actor":
      return members.map(({ user_id, name }) => ({
        value: `member:${user_id}`,
        label: name,
        icon: <Avatar name={name} kind="person" />,
      }));
    case "checkbox":
      return [
        { value: "true", label: t.yes },
        { value: "false", label: t.no },
      ];
    default:
      return undefined;
  }
}

/** The value that an option, or some typed text, stands for. */
export function parseValue({ type }: Property, text: string): string | number | boolean | null {
  if (type === "text" || type === "url") return text || null;
  if (text === "" || text === NONE) return null;
  if (type === "checkbox") return text === "true";
  return type === "number" ? Number(text) : text;
}

interface EditorProps {
  property: Property;
  value: unknown;
  onChange: (value: unknown) => void;
  /** A property that holds several values stays open. */
  onDone: () => void;
}

export function PropertyEditor({ property, value, onChange, onDone }: EditorProps) {
  const { name: label, type } = property;
  const options = usePropertyOptions()(property);
  const held = listOf(value).map(String);
  function set(text: string | null) {
    onDone();
    onChange(parseValue(property, text ?? ""));
  }

  if (options && type.startsWith("multi")) {
    // An option that has been removed, or a member who has left, would be refused.
    const toggle = (picked: string) => {
      const next = options.filter(({ value }) => held.includes(value) !== (value === picked));
      onChange(next.length > 0 ? next.map(({ value }) => value) : null);
    };
    return <OptionList {...{ label, options }} value={held} onPick={toggle} />;
  }
  if (options) {
    const unset = { value: NONE, label: t.notSet, icon: options[0]?.icon && <span className="size-4" /> };
    return <OptionList label={label} options={[unset, ...options]} value={held[0] ?? NONE} onPick={set} />;
  }
  if (type === "date") return <DateMenu label={label} value={held[0]} onPick={set} />;
  return (
    <ValueForm label={label} type={type} value={held[0]} onSave={set}>
      {type === "url" && /^https?:\/\//.test(held[0] ?? "") && (
        <a href={held[0]} target="_blank" rel="noreferrer" className="flex items-center gap-1.5 text-link">
          <ExternalLink />
          {t.open}
        </a>
      )}
    </ValueForm>
  );
}
