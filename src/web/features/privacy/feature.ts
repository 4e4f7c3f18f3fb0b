import { lazy } from "react";
import type { WebFeature } from "../../feature.ts";

export default {
  settingsTabs: [
    {
      id: "privacy",
      label: "Privacy",
      order: 50,
      permission: "manage",
      component: lazy(() => import("./privacy-tab.tsx")),
    },
  ],
  slots: {
    conversationActions: [
      { order: 90, permission: "manage", component: lazy(() => import("./erase-conversation.tsx")) },
    ],
  },
} satisfies WebFeature;
