import type { DropReason } from "../../api/connect.ts";

/** Counts of what did not become an answer, by reason. */
export class Drops extends Map<DropReason, number> {
  add(reason: DropReason, count: number): void {
    if (count > 0) this.set(reason, (this.get(reason) ?? 0) + count);
  }

  addAll(other: Drops): void {
    for (const [reason, count] of other) this.add(reason, count);
  }
}
