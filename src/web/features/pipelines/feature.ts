import { lazy } from "react";
import type { WebFeature } from "../../feature.ts";

export default {
  settingsTabs: [
    { id: "pipelines", label: "Pipelines", order: 40, component: lazy(() => import("./pipelines-tab.tsx")) },
  ],
  slots: { conversationPanels: [{ component: lazy(() => import("./results-panel.tsx")), permission: "read" }] },
} satisfies WebFeature;
