import { z } from "zod";
import type { PipelineSettings } from "../../api/settings-sections/pipelines.ts";
import { isDrawn } from "../../core/stats/hash-draw.ts";
import type { NewJob } from "../../store/jobs/types.ts";
import type { ConversationRow } from "../../store/schema/conversations.ts";

export const JUDGE_JOB = "judge-conversation";

/** `redoBefore`: the judge's results from before that time count as missing. */
export const judging = z.object({ chance: z.number(), redoBefore: z.number().optional() });
export type Judging = z.output<typeof judging>;

export function anyEnabled({ enabled }: PipelineSettings): boolean {
  return Object.values(enabled).includes(true);
}

export function inSample(samplePercent: number, conversationId: string): boolean {
  return isDrawn(samplePercent, "pipelines", conversationId);
}

/** When it has ended or will have been idle for long enough. */
export function dueTime({ ended, receivedAt }: ConversationRow, { idleMinutes }: PipelineSettings): number {
  return ended ? receivedAt : receivedAt + idleMinutes * 60_000;
}

/** A conversation has one such job, so enqueuing it again moves its timer. */
export function judgeJob({ projectKey, key }: Pick<ConversationRow, "projectKey" | "key">, payload: Judging): NewJob {
  return { projectKey, kind: JUDGE_JOB, key: String(key), payload };
}
