import type { Feature } from "../feature.ts";

export const dataExports: Feature = {};
