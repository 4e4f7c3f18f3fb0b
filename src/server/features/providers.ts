import type { Feature } from "../feature.ts";

export const providers: Feature = {};
