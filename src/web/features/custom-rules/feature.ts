import { lazy } from "react";
import type { WebFeature } from "../../feature.ts";

const rulePage = lazy(() => import("./rule-page.tsx"));

export default {
  pages: [
    { path: "/evaluators/new-rule", component: rulePage, permission: "manage" },
    { path: "/evaluators/rules/$name", component: rulePage },
  ],
  slots: { scorerLists: [{ component: lazy(() => import("./rules-list.tsx")) }] },
} satisfies WebFeature;
