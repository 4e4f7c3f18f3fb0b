import type { Feature } from "../feature.ts";

export const evaluators: Feature = {};
