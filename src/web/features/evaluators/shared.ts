import type { Estimate } from "../../../core/stats/cluster-mean.ts";
import { formatScore } from "../../ui/format.ts";

export const evaluatorPath = (id: string, page = ""): string =>
  `/evaluators/${encodeURIComponent(id)}${page && `/${page}`}`;

export function formatInterval(estimate: Estimate | null): string {
  return estimate && estimate.low !== null ? `${formatScore(estimate.low)}–${formatScore(estimate.high)}` : "";
}
