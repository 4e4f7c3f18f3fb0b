import { IconSettings } from "@tabler/icons-react";
import { lazy } from "react";
import type { WebFeature } from "../../feature.ts";

const SettingsPage = lazy(() => import("./settings-page.tsx"));

export default {
  sidebar: [{ label: "Settings", path: "/settings", icon: IconSettings }],
  pages: [
    { path: "/settings", component: SettingsPage },
    { path: "/settings/$tab", component: SettingsPage },
  ],
  settingsTabs: [
    { id: "general", label: "General", order: 10, component: lazy(() => import("./general-tab.tsx")) },
    { id: "agents", label: "Agents", order: 20, component: lazy(() => import("./agents-tab.tsx")) },
  ],
} satisfies WebFeature;
