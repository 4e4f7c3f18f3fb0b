import { ActionIcon, Group, Stack, Text, useComputedColorScheme, useMantineColorScheme } from "@mantine/core";
import { IconMoon, IconSun } from "@tabler/icons-react";
import { type ReactNode, Suspense } from "react";
import { useSession } from "../api/session.tsx";
import { SIDEBAR } from "../feature.ts";
import { PlainLink } from "../ui/link.tsx";
import { Slot } from "../ui/slot.tsx";
import { FEATURES } from "./features.ts";
import logo from "./logo.svg";
import classes from "./shell.module.css";

const ENTRIES = FEATURES.flatMap(({ sidebar = [], pages = [] }) =>
  sidebar.map((entry) => ({
    ...entry,
    permission: pages.find((page) => page.path === entry.path)?.permission,
    // A feature's only entry stands for all its pages.
    sections: (sidebar.length === 1 ? pages : [entry]).map(({ path }) => sectionOf(path)),
  })),
).sort((a, b) => SIDEBAR.indexOf(a.label) - SIDEBAR.indexOf(b.label));

function sectionOf(path: string): string | undefined {
  return path.split("/")[1];
}

function SchemeToggle(): ReactNode {
  const { setColorScheme } = useMantineColorScheme();
  const other = useComputedColorScheme("light", { getInitialValueInEffect: false }) === "dark" ? "light" : "dark";
  const label = `Switch to the ${other} theme`;
  return (
    <ActionIcon variant="subtle" color="gray" aria-label={label} title={label} onClick={() => setColorScheme(other)}>
      {other === "dark" ? <IconMoon size={16} /> : <IconSun size={16} />}
    </ActionIcon>
  );
}

export function Sidebar({ pathname }: { pathname: string }): ReactNode {
  const { can, project } = useSession();
  const entries = project ? ENTRIES.filter(({ permission }) => can(permission)) : [];
  return (
    <header className={classes.sidebar}>
      <Group gap={8} pl={8} wrap="nowrap">
        <img src={logo} alt="" width={22} height={22} />
        <Text fw={650} size="md" flex={1}>
          Marksheet
        </Text>
        <SchemeToggle />
      </Group>
      <Slot name="sidebarHead" props={{}} />
      <Stack component="nav" aria-label="Pages" gap={2} flex={1}>
        {entries.map((entry) => (
          <PlainLink
            key={entry.label}
            to={entry.path}
            className={classes.entry}
            aria-current={entry.sections.includes(sectionOf(pathname)) ? "page" : undefined}
          >
            <entry.icon size={17} stroke={1.7} />
            <span>{entry.label}</span>
            <Suspense>{entry.badge && <entry.badge />}</Suspense>
          </PlainLink>
        ))}
      </Stack>
      <Slot name="sidebarFoot" props={{}} />
    </header>
  );
}
