import { useQuery } from "@tanstack/react-query";
import { Archive, ArchiveRestore, Pencil, Plus, SlidersHorizontal, X } from "lucide-react";
import { useState } from "react";

import { reread } from "@/api/cache";
import { api, byId } from "@/api/client";
import { useIdempotency } from "@/api/idempotency";
import { write } from "@/api/live";
import type { Property, PropertyType, UpdateProperty } from "@/api/schema";
import { openOverlay } from "@/app/overlay";
import { useIsAdmin } from "@/features/workspace/queries";
import { Button, IconButton } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { Field, Form, Input } from "@/ui/form";
import { Menu, MenuItem } from "@/ui/menu";
import { RowGroup, Section } from "@/ui/page";
import { Select } from "@/ui/picker";
import { Badge, Empty, Loaded, toastError } from "@/ui/states";
import { t as ui } from "@/ui/strings";

import { ColourPicker } from "./colour-picker";
import { nthColour } from "./colours";
import { AddButton, DefinitionFields, DefinitionRow, MoveItems } from "./definition";
import { PROPERTY_ICONS, PropertyValue } from "./property-value";
import { propertiesQuery } from "./queries";
import { t } from "./strings";

async function update({ id }: Property, body: UpdateProperty) {
  await write(api.PATCH("/api/properties/{id}", { ...byId(id), body }));
  await reread(propertiesQuery);
}

export function PropertiesSettings() {
  // Events do not keep the counts of issues true.
  const query = useQuery({ ...propertiesQuery, refetchOnMount: "always" });
  const isAdmin = useIsAdmin();
  const archived = query.data?.filter((property) => property.archived) ?? [];
  const add = isAdmin && (
    <AddButton label={t.newProperty} form={(close) => <PropertyForm onClose={close} />} />
  );
  return (
    <>
      <Section title={t.properties} hint={isAdmin ? t.propertiesHint : t.adminsOnly} action={add}>
        <Loaded query={query}>
          {(properties) => <PropertyRows properties={properties.filter((property) => !property.archived)} />}
        </Loaded>
      </Section>
      {archived.length > 0 && (
        <Section title={t.archived} hint={t.archivedHint}>
          <PropertyRows properties={archived} />
        </Section>
      )}
    </>
  );
}

function PropertyRows({ properties }: { properties: Property[] }) {
  const isAdmin = useIsAdmin();
  return (
    <RowGroup>
      {properties.length === 0 && (
        <Empty icon={SlidersHorizontal} title={t.noProperties} hint={t.noPropertiesHint} />
      )}
      {properties.map((property, index) => {
        const Icon = PROPERTY_ICONS[property.type];
        const options = property.config.options.map(({ id }) => id);
        return (
          <DefinitionRow
            key={property.id}
            icon={<Icon className="text-muted" />}
            name={property.name}
            description={property.description}
            detail={
              <>
                <Badge>{t.types[property.type]}</Badge>
                {options.length > 0 && <PropertyValue property={property} value={options} />}
              </>
            }
            uses={property.usage_count}
            menu={isAdmin && <PropertyMenu properties={properties} index={index} />}
          />
        );
      })}
    </RowGroup>
  );
}

function PropertyMenu({ properties, index }: { properties: Property[]; index: number }) {
  const property = properties[index]!;
  const { archived } = property;
  const change = (body: UpdateProperty) => void update(property, body).catch(toastError);
  return (
    <Menu label={t.actionsFor(property.name)}>
      <MenuItem
        icon={Pencil}
        onSelect={() => openOverlay((close) => <PropertyForm property={property} onClose={close} />)}
      >
        {ui.edit}
      </MenuItem>
      <MoveItems items={properties} index={index} place={(item, position) => update(item, { position })} />
      <MenuItem icon={archived ? ArchiveRestore : Archive} onSelect={() => change({ archived: !archived })}>
        {archived ? t.unarchive : t.archive}
      </MenuItem>
    </Menu>
  );
}

/** One that is kept is sent with its id, so that issues keep it through a new name. */
interface OptionDraft {
  id?: string;
  name: string;
  color?: string | null;
}

function PropertyForm({ property, onClose }: { property?: Property; onClose: () => void }) {
  const once = useIdempotency();
  const [values, setValues] = useState({ name: property?.name ?? "", description: property?.description });
  const [type, setType] = useState<PropertyType>(property?.type ?? "select");
  const [options, setOptions] = useState<OptionDraft[]>(
    property?.config.options ?? [{ name: "", color: nthColour(0) }],
  );
  const hasOptions = type.endsWith("select");
  const types = (Object.keys(PROPERTY_ICONS) as PropertyType[]).map((value) => {
    const Icon = PROPERTY_ICONS[value];
    return { value, label: t.types[value], icon: <Icon className="text-muted" /> };
  });

  async function save() {
    const config = hasOptions ? { options: options.filter(({ id, name }) => id || name.trim()) } : undefined;
    if (property) return update(property, { ...values, config });
    await once({ ...values, type, config }, (request) => write(api.POST("/api/properties", request)));
    await reread(propertiesQuery);
  }

  return (
    <Dialog title={property ? t.editProperty : t.newProperty} onClose={onClose}>
      <Form action={ui.save} submit={() => save().then(onClose)}>
        <DefinitionFields values={values} onChange={(changes) => setValues({ ...values, ...changes })} />
        <Field label={t.type} hint={t.fixed}>
          <Select label={t.type} disabled={Boolean(property)} options={types} value={type} onPick={setType} />
        </Field>
        {hasOptions && <OptionFields options={options} onChange={setOptions} />}
      </Form>
    </Dialog>
  );
}

function OptionFields({
  options,
  onChange,
}: {
  options: OptionDraft[];
  onChange: (options: OptionDraft[]) => void;
}) {
  const [added, setAdded] = useState(false);
  function add() {
    setAdded(true);
    onChange([...options, { name: "", color: nthColour(options.length) }]);
  }
  return (
    <fieldset className="space-y-1.5">
      <legend className="font-medium">{t.options}</legend>
      {options.map((option, index) => (
        <div key={index} className="flex items-center gap-2">
          <ColourPicker
            value={option.color}
            onPick={(color) => onChange(options.with(index, { ...option, color }))}
          />
          <Input
            autoFocus={added}
            aria-label={t.option(index + 1)}
            value={option.name}
            onValue={(name) => onChange(options.with(index, { ...option, name }))}
          />
          <IconButton icon={X} label={t.removeOption} onClick={() => onChange(options.toSpliced(index, 1))} />
        </div>
      ))}
      <Button variant="ghost" onClick={add}>
        <Plus />
        {t.addOption}
      </Button>
    </fieldset>
  );
}
