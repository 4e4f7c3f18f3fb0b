import { lazy } from "react";
import type { WebFeature } from "../../feature.ts";

export default {
  slots: { overviewTop: [{ component: lazy(() => import("./what-changed.tsx")), order: 10 }] },
} satisfies WebFeature;
