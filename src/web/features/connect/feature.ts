import { IconPlugConnected } from "@tabler/icons-react";
import { lazy } from "react";
import type { WebFeature } from "../../feature.ts";

export default {
  pages: [{ path: "/connect", component: lazy(() => import("./connect-page.tsx")), permission: "ingest" }],
  sidebar: [{ label: "Connect", path: "/connect", icon: IconPlugConnected }],
} satisfies WebFeature;
