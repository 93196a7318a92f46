import { Link, useParams } from "@tanstack/react-router";

import { t as app } from "@/app/strings";
import { Column, Page } from "@/ui/page";
import { NotFound } from "@/ui/states";

import { Profile } from "./profile";
import { t } from "./strings";
import { Tokens } from "./tokens";

/** Each is served at `/settings/<name>`. */
const SECTIONS = [
  { name: "profile", Content: Profile },
  { name: "tokens", Content: Tokens },
] as const;

export function SettingsPage() {
  const { section = "profile" } = useParams({ from: "/settings/{-$section}" });
  const Content = SECTIONS.find(({ name }) => name === section)?.Content ?? NotFound;
  return (
    <Page title={app.pages.settings}>
      <div className="flex min-h-0 flex-1 max-md:flex-col">
        <nav
          aria-label={app.pages.settings}
          className="flex shrink-0 gap-px overflow-auto p-2.5 max-md:border-b md:w-48 md:flex-col md:border-r"
        >
          {SECTIONS.map(({ name }) => (
            <Link
              key={name}
              to="/settings/{-$section}"
              params={{ section: name }}
              className={`shrink-0 rounded-md px-2.5 py-1.5 font-medium ${name === section ? "bg-pressed" : "text-soft hover:bg-hover"}`}
            >
              {t.sections[name]}
            </Link>
          ))}
        </nav>
        <div className="relative min-w-0 flex-1 overflow-y-auto">
          <Column>
            <Content />
          </Column>
        </div>
      </div>
    </Page>
  );
}
