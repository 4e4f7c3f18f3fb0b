import type { Feature } from "../feature.ts";

export const reviews: Feature = {};
