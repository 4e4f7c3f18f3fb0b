import { IconLayoutDashboard } from "@tabler/icons-react";
import { lazy } from "react";
import type { WebFeature } from "../../feature.ts";

export default {
  sidebar: [{ label: "Overview", path: "/", icon: IconLayoutDashboard }],
  pages: [{ path: "/", component: lazy(() => import("./overview-page.tsx")), permission: "dashboards" }],
} satisfies WebFeature;
