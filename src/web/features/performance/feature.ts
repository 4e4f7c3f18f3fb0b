import { IconRobot } from "@tabler/icons-react";
import { lazy } from "react";
import type { WebFeature } from "../../feature.ts";

export default {
  sidebar: [{ label: "Agents", path: "/agents", icon: IconRobot }],
  pages: [{ path: "/agents", component: lazy(() => import("./agents-page.tsx")), permission: "dashboards" }],
} satisfies WebFeature;
