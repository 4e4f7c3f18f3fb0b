import type { WebFeature } from "../../feature.ts";
import WhatChanged from "./what-changed.tsx";

export default {
  slots: { overviewTop: [{ component: WhatChanged, order: 10 }] },
} satisfies WebFeature;
