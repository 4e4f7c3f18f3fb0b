import type { Feature } from "../feature.ts";

export const operations: Feature = {};
