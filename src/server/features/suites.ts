import type { Feature } from "../feature.ts";

export const suites: Feature = {};
