import type { Dimension, Periods, Tally } from "../../core/insights/changes/types.ts";

/** One metric over two periods. Its groups cost far more to read than its totals, so they are read on demand. */
export interface Subject {
  all: Periods<Tally>;
  dimensions(): Promise<Dimension[]>;
}
