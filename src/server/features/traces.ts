import type { Feature } from "../feature.ts";

export const traces: Feature = {};
