import { lazy } from "react";
import type { WebFeature } from "../../feature.ts";

export default {
  pages: [{ path: "/scores", component: lazy(() => import("./scores-page.tsx")), permission: "read" }],
} satisfies WebFeature;
