import type { Feature } from "../feature.ts";

export const work: Feature = {};
