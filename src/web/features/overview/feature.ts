import { IconLayoutDashboard } from "@tabler/icons-react";
import type { WebFeature } from "../../feature.ts";
// Not lazy, since it is the first page that most visits show.
import OverviewPage from "./overview-page.tsx";

export default {
  sidebar: [{ label: "Overview", path: "/", icon: IconLayoutDashboard }],
  pages: [{ path: "/", component: OverviewPage, permission: "dashboards" }],
} satisfies WebFeature;
