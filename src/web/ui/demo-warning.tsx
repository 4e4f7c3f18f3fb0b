import { Alert } from "@mantine/core";
import type { ReactNode } from "react";
import { useSession } from "../api/session.tsx";

/** For a page that takes real data in. `children` names that data. */
export function DemoWarning({ children }: { children: ReactNode }): ReactNode {
  if (!useSession().project?.demo) return null;
  return (
    <Alert color="yellow" title="This is the Demo project" role="note">
      {children} would mix with generated traffic and be removed with it. Switch project in the sidebar first.
    </Alert>
  );
}
