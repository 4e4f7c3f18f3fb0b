import type { WebFeature } from "../feature.ts";

export const FEATURES: WebFeature[] = Object.values(
  import.meta.glob<WebFeature>("../features/*/feature.{ts,tsx}", { eager: true, import: "default" }),
);
