import { IconDatabaseSearch } from "@tabler/icons-react";
import { lazy } from "react";
import type { WebFeature } from "../../feature.ts";

export default {
  sidebar: [{ label: "Scores", path: "/scores", icon: IconDatabaseSearch }],
  pages: [{ path: "/scores", component: lazy(() => import("./scores-page.tsx")), permission: "read" }],
} satisfies WebFeature;
