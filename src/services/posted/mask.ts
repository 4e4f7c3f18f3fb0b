import type { SentScore } from "../../core/posted/sent-score.ts";
import { maskScore } from "../../core/privacy/mask-conversation.ts";
import type { Project } from "../../store/projects.ts";
import type { App } from "../context.ts";
import { masked } from "../privacy/masking.ts";

export function maskSent(app: App, project: Project, scores: readonly SentScore[]): Promise<readonly SentScore[]> {
  return masked(app, project, scores, (masker) => scores.map((score) => maskScore(masker.fresh(), score)));
}
