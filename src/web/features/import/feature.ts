import { lazy } from "react";
import type { WebFeature } from "../../feature.ts";

export default {
  pages: [{ path: "/import", component: lazy(() => import("./import-page.tsx")), permission: "ingest" }],
} satisfies WebFeature;
