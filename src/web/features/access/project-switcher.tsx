import { Menu, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { IconCheck, IconPlus } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useSession } from "../../api/session.tsx";
import { NewProjectDialog } from "./new-project.tsx";
import { ROLE_LABELS } from "./roles.ts";
import { SidebarButton } from "./sidebar-button.tsx";

export default function ProjectSwitcher(): ReactNode {
  const { project, projects, selectProject } = useSession();
  const [creating, { open, close }] = useDisclosure();
  if (projects.length === 0) return null;
  const shown = project?.name ?? "Choose one";
  return (
    <>
      <Menu shadow="md" position="bottom-start" width={260} withInitialFocusPlaceholder={false}>
        <Menu.Target>
          <SidebarButton aria-label={`Project: ${shown}`}>{shown}</SidebarButton>
        </Menu.Target>
        <Menu.Dropdown mah="70vh" style={{ overflowY: "auto", overflowWrap: "anywhere" }}>
          {projects.map(({ id, name, demo, role }) => (
            <Menu.Item
              key={id}
              aria-current={id === project?.id || undefined}
              leftSection={<IconCheck size={15} opacity={id === project?.id ? 1 : 0} />}
              rightSection={
                <Text span size="xs" c="dimmed">
                  {demo ? "Generated data" : ROLE_LABELS[role]}
                </Text>
              }
              onClick={() => selectProject(id)}
            >
              {name}
            </Menu.Item>
          ))}
          {projects.some(({ permissions }) => permissions.includes("manage")) && (
            <>
              <Menu.Divider />
              <Menu.Item leftSection={<IconPlus size={15} />} onClick={open}>
                New project
              </Menu.Item>
            </>
          )}
        </Menu.Dropdown>
      </Menu>
      <NewProjectDialog opened={creating} onClose={close} />
    </>
  );
}
