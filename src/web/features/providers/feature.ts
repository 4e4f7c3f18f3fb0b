import { lazy } from "react";
import type { WebFeature } from "../../feature.ts";
import Banner from "./banner.tsx";

export default {
  settingsTabs: [
    {
      id: "providers",
      label: "Providers",
      order: 30,
      permission: "manage",
      component: lazy(() => import("./providers-tab.tsx")),
    },
    { id: "budget", label: "Budget", order: 35, component: lazy(() => import("./budget-tab.tsx")) },
  ],
  slots: { banner: [{ component: Banner }] },
} satisfies WebFeature;
