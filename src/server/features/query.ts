import type { Feature } from "../feature.ts";

export const query: Feature = {};
