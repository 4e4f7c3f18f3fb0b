import { lazy } from "react";
import type { WebFeature } from "../../feature.ts";

export default {
  settingsTabs: [{ id: "scores", label: "Your scores", order: 25, component: lazy(() => import("./scores-tab.tsx")) }],
  slots: { metric: [{ component: lazy(() => import("./waiting-notice.tsx")), permission: "read", order: 10 }] },
} satisfies WebFeature;
