import { IconFileText } from "@tabler/icons-react";
import { lazy } from "react";
import type { WebFeature } from "../../feature.ts";

export default {
  sidebar: [{ label: "Prompts", path: "/prompts", icon: IconFileText }],
  pages: [
    { path: "/prompts", component: lazy(() => import("./prompts-page.tsx")) },
    { path: "/prompts/$id", component: lazy(() => import("./prompt-page.tsx")) },
    { path: "/checks/$id", component: lazy(() => import("./check-page.tsx")) },
  ],
  slots: { evaluatorSettings: [{ component: lazy(() => import("./gate-settings.tsx")), order: 60 }] },
} satisfies WebFeature;
