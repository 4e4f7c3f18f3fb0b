import { IconMessages } from "@tabler/icons-react";
import { lazy } from "react";
import type { WebFeature } from "../../feature.ts";

export default {
  sidebar: [{ label: "Answers", path: "/answers", icon: IconMessages }],
  pages: [
    { path: "/answers", component: lazy(() => import("./answers-page.tsx")), permission: "read" },
    { path: "/conversations", component: lazy(() => import("./conversations-page.tsx")), permission: "read" },
    { path: "/conversations/$id", component: lazy(() => import("./conversation-page.tsx")), permission: "read" },
  ],
} satisfies WebFeature;
