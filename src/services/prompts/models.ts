import type { FallbackModel } from "../../api/checks.ts";
import { UserError } from "../../core/errors.ts";
import { providersOf } from "../../store/providers.ts";
import type { PairRow } from "../../store/schema/prompts.ts";
import type { App } from "../context.ts";
import { requireProvider } from "../evaluators/ask.ts";
import { providerServing } from "../models/pick.ts";

export type Answerer = Pick<PairRow, "providerId" | "model">;

export interface Answerers {
  /** For each model of the answers' own; null stands for answers that name none. */
  byOwnModel: Map<string | null, Answerer>;
  unserved: string[];
  suggested: string | null;
}

const UNNAMED = "(not recorded)";

/** The model that answers again: an answer's own where a provider serves it, else the one that the user picked. */
export async function findAnswerers(
  app: App,
  projectKey: number,
  ownModels: readonly (string | null)[],
  { model, providerId }: FallbackModel,
): Promise<Answerers> {
  const providers = await providersOf(app.store, projectKey);
  if (providers.length === 0 && ownModels.length > 0) {
    throw new UserError("unprocessable", "A check needs a model provider. Add one under Settings, Providers.");
  }
  await requireProvider(app.store, projectKey, providerId ?? null);
  const sole = providers.length === 1 ? providers[0] : undefined;
  const host =
    providers.find(({ id }) => id === providerId) ??
    (model ? (sole ?? (await providerServing(app, projectKey, model))) : undefined);
  if (model && !host && providers.length > 0) {
    throw new UserError("unprocessable", `model: no provider lists ${model}. Say where it runs with providerId.`);
  }
  const picked = host && { providerId: host.id, model: model ?? host.defaultModel };

  const answerers: Answerers = { byOwnModel: new Map(), unserved: [], suggested: providers[0]?.defaultModel ?? null };
  for (const own of new Set(ownModels)) {
    const serving = own === null ? undefined : await providerServing(app, projectKey, own);
    // Where no model was recorded there is none to depart from, so a single provider's default will do.
    const obvious = own === null && sole ? { providerId: sole.id, model: sole.defaultModel } : undefined;
    const answerer = own !== null && serving ? { providerId: serving.id, model: own } : (picked ?? obvious);
    if (answerer) answerers.byOwnModel.set(own, answerer);
    else answerers.unserved.push(own ?? UNNAMED);
  }
  return answerers;
}

export function requireServed({ unserved, suggested }: Answerers): void {
  if (unserved.length === 0) return;
  const names = unserved.slice(0, 5).join(", ");
  throw new UserError(
    "unprocessable",
    `model: no provider serves the model of some answers: ${names}. Pick one to answer with, such as ${suggested}.`,
    { reason: "model_needed", unservedModels: unserved, suggestedModel: suggested },
  );
}
