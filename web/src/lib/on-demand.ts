import { lazyRouteComponent } from "@tanstack/react-router";

const importers: (() => unknown)[] = [];

/** A component that stays out of the first download, and is fetched once the first page is up. */
export const onDemand: typeof lazyRouteComponent = (importer, name) => {
  const component = lazyRouteComponent(importer, name);
  importers.push(() => component.preload?.());
  return component;
};

export function preloadOnDemand() {
  for (const load of importers.splice(0)) void load();
}
