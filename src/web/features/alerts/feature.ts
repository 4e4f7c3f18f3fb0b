import { IconBell } from "@tabler/icons-react";
import { lazy } from "react";
import type { WebFeature } from "../../feature.ts";

export default {
  pages: [
    { path: "/alerts", component: lazy(() => import("./alerts-page.tsx")), permission: "read" },
    { path: "/alerts/$id", component: lazy(() => import("./alert-page.tsx")), permission: "read" },
  ],
  sidebar: [{ label: "Alerts", path: "/alerts", icon: IconBell }],
  slots: { overviewTop: [{ component: lazy(() => import("./overview-note.tsx")), permission: "read", order: 20 }] },
} satisfies WebFeature;
