import { IconChecklist } from "@tabler/icons-react";
import { lazy } from "react";
import type { WebFeature } from "../../feature.ts";

export default {
  sidebar: [
    { label: "Reviews", path: "/reviews", icon: IconChecklist, badge: lazy(() => import("./waiting-count.tsx")) },
  ],
  pages: [
    { path: "/reviews", component: lazy(() => import("./reviews-page.tsx")), permission: "read" },
    { path: "/reviews/regression-set", component: lazy(() => import("./regression-page.tsx")), permission: "read" },
  ],
  slots: {
    answerPanels: [{ component: lazy(() => import("./review-panel.tsx")), order: 20 }],
    evaluatorSettings: [{ component: lazy(() => import("./review-settings.tsx")), order: 10 }],
  },
} satisfies WebFeature;
