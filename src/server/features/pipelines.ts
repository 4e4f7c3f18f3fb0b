import type { Feature } from "../feature.ts";

export const pipelines: Feature = {};
