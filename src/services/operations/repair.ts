import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { installationFact, setInstallationFact } from "../../store/installation.ts";
import { type RollupCells, type RollupDay, rollupCorrection } from "../../store/operations/recount.ts";
import { checkPipelineRollups, repairPipelineRollups } from "../../store/pipelines/recount.ts";
import { projectByKey } from "../../store/projects.ts";
import { firstUnsealedDay } from "../../store/retention.ts";
import { applyDelta } from "../../store/rollups.ts";
import type { Session } from "../../store/session.ts";
import type { Reader, Store } from "../../store/store.ts";

const CELLS_PER_WRITE = 500;
/** SQLite's lock has no queue, so a server only gets its turn if the repair leaves a gap. */
const PAUSE_MS = 25;

/** Changes with each write of a repair, so that two repairs at once never add one correction twice. */
const markName = (projectKey: number): string => `rollup-repair-${projectKey}`;

export interface DayCheck {
  correction: RollupCells;
  wrongAnswerRows: number;
  wrongPipelineRows: number;
  mark: string | undefined;
}

/** A day past retention has lost the rows that its rollups were made from. */
async function isRecountable(reader: Reader, projectKey: number, day: string): Promise<boolean> {
  return day >= ((await firstUnsealedDay(reader, projectKey)) ?? "") && !!(await projectByKey(reader, projectKey));
}

/** Undefined for a day that is sealed. */
export function checkDay(session: Session, place: RollupDay): Promise<DayCheck | undefined> {
  const { projectKey, day } = place;
  return session.snapshot(async () => {
    if (!(await isRecountable(session, projectKey, day))) return undefined;
    const correction = await rollupCorrection(session, place);
    return {
      correction,
      wrongAnswerRows: correction.totals.length + correction.scores.length,
      wrongPipelineRows: await checkPipelineRollups(session, projectKey, day),
      mark: await installationFact(session, markName(projectKey)),
    };
  });
}

/** Mends what a check found, in short writes. It stops where the check no longer holds, so check again afterwards. */
export async function repairDay(store: Store, projectKey: number, day: string, check: DayCheck): Promise<void> {
  const { totals, scores } = check.correction;
  let { mark } = check;
  for (let start = 0; start < Math.max(totals.length, scores.length); start += CELLS_PER_WRITE) {
    const part = {
      totals: totals.slice(start, start + CELLS_PER_WRITE),
      scores: scores.slice(start, start + CELLS_PER_WRITE),
    };
    mark = await store.write(projectKey, async (tx) => {
      const holds =
        (await installationFact(tx, markName(projectKey))) === mark && (await isRecountable(tx, projectKey, day));
      if (!holds) return undefined;
      const next = randomUUID();
      await applyDelta(tx, projectKey, { cells: () => part });
      await setInstallationFact(tx, markName(projectKey), next);
      return next;
    });
    if (!mark) return;
    await sleep(PAUSE_MS);
  }
  if (check.wrongPipelineRows === 0) return;
  await store.write(projectKey, async (tx) => {
    if (await isRecountable(tx, projectKey, day)) await repairPipelineRollups(tx, projectKey, day);
  });
}
