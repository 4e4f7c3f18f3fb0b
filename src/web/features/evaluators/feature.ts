import { IconScale } from "@tabler/icons-react";
import { lazy } from "react";
import type { WebFeature } from "../../feature.ts";

export default {
  sidebar: [{ label: "Evaluators", path: "/evaluators", icon: IconScale }],
  pages: [
    { path: "/evaluators", component: lazy(() => import("./evaluators-page.tsx")) },
    { path: "/evaluators/new", component: lazy(() => import("./edit-page.tsx")), permission: "manage" },
    { path: "/evaluators/$id", component: lazy(() => import("./edit-page.tsx")) },
  ],
  slots: {
    answerPanels: [{ component: lazy(() => import("./evaluations-panel.tsx")), order: 10 }],
    conversationPanels: [{ component: lazy(() => import("./conversation-panel.tsx")), order: 10 }],
  },
} satisfies WebFeature;
