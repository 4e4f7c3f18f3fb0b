import type { Feature } from "../feature.ts";

export const changes: Feature = {};
