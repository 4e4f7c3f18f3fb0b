import { Allowance } from "../../core/batches/allowance.ts";
import { type App, perApp } from "../context.ts";

/** Of stored text, which takes several times as much once it is decoded. */
const HELD_BYTES = 32 * 1024 * 1024;
/** A whole lane of these is small, so they never wait behind long runs. */
const SMALL_BYTES = 256 * 1024;

const allowanceOf = perApp(() => new Allowance(HELD_BYTES));

/** Runs a job that loads this much stored text once there is room for it. Dozens of jobs run at a time. Never nest it. */
export function withinMemory<T>(app: App, bytes: number, work: () => Promise<T>): Promise<T> {
  return bytes <= SMALL_BYTES ? work() : allowanceOf(app).use(bytes, work);
}
