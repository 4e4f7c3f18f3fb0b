import { IconScale } from "@tabler/icons-react";
import { lazy } from "react";
import type { WebFeature } from "../../feature.ts";

export default {
  sidebar: [{ label: "Evaluators", path: "/evaluators", icon: IconScale }],
  pages: [
    { path: "/evaluators", component: lazy(() => import("./evaluators-page.tsx")) },
    { path: "/evaluators/new", component: lazy(() => import("./edit-page.tsx")), permission: "manage" },
    { path: "/evaluators/$id", component: lazy(() => import("./edit-page.tsx")) },
    { path: "/evaluators/$id/trust", component: lazy(() => import("./trust-page.tsx")), permission: "read" },
    { path: "/evaluators/$id/grade", component: lazy(() => import("./grading-page.tsx")), permission: "review" },
  ],
  slots: {
    answerPanels: [{ component: lazy(() => import("./evaluations-panel.tsx")), order: 10 }],
    conversationPanels: [{ component: lazy(() => import("./conversation-panel.tsx")), order: 10 }],
  },
} satisfies WebFeature;
