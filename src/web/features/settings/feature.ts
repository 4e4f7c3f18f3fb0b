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
  settingsTabs: [],
} satisfies WebFeature;
