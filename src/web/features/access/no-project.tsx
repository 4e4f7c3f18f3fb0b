import { Button } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import type { ReactNode } from "react";
import { useSession } from "../../api/session.tsx";
import { EmptyState } from "../../ui/states.tsx";
import { NewProjectDialog } from "./new-project.tsx";

export default function NoProject(): ReactNode {
  const { projects, user } = useSession();
  const [opened, { open, close }] = useDisclosure();
  if (projects.length > 0) return null;
  return (
    <>
      <EmptyState title="Join a project, or start one" actions={<Button onClick={open}>New project</Button>}>
        Ask an owner or admin to invite {user?.email}. If you set up this server, you can start a project yourself.
      </EmptyState>
      <NewProjectDialog opened={opened} onClose={close} />
    </>
  );
}
