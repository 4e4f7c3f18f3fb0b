import { lazy } from "react";
import type { WebFeature } from "../../feature.ts";

export default {
  settingsTabs: [{ id: "prices", label: "Prices", order: 37, component: lazy(() => import("./prices-tab.tsx")) }],
  slots: {
    metric: [{ component: lazy(() => import("./cost-panels.tsx")) }],
    budgetPanels: [{ component: lazy(() => import("./budget-panel.tsx")) }],
  },
} satisfies WebFeature;
