import { Button } from "@mantine/core";
import type { ReactNode } from "react";
import { useSession } from "../api/session.tsx";
import { cliCommand } from "./copy-code.tsx";
import { PlainLink } from "./link.tsx";
import { useCanOpen } from "./slot.tsx";
import { EmptyState } from "./states.tsx";

/** The empty state of a project that has not been sent anything. */
export function NoConversations(): ReactNode {
  const canConnect = useCanOpen("/connect");
  if (!useSession().can("ingest")) {
    return <EmptyState title="No conversations yet">An owner or admin of this project can import some.</EmptyState>;
  }
  const actions = (
    <>
      <Button component={PlainLink} to="/import">
        Import files
      </Button>
      {canConnect && (
        <Button component={PlainLink} to="/connect" variant="default">
          Connect an agent
        </Button>
      )}
    </>
  );
  return (
    <EmptyState title="No conversations yet" command={cliCommand("import chats.jsonl")} actions={actions}>
      Import a chat log, and rules score every answer at once, with no model. For the command line, make a key in
      Settings.
    </EmptyState>
  );
}
