import { lazy } from "react";
import type { WebFeature } from "../../feature.ts";

export default {
  pages: [
    { path: "/evaluators/$id/trust", component: lazy(() => import("./trust-page.tsx")), permission: "read" },
    { path: "/evaluators/$id/grade", component: lazy(() => import("./grading-page.tsx")), permission: "review" },
    { path: "/evaluators/$id/trials/$trial", component: lazy(() => import("./trial-page.tsx")), permission: "read" },
  ],
} satisfies WebFeature;
