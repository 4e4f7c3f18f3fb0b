import { type Connection, type Downgrades, NO_DOWNGRADES } from "../../models/types.ts";
import { providerById, updateProvider } from "../../store/providers.ts";
import type { ProviderRow } from "../../store/schema/providers.ts";
import type { App } from "../context.ts";

export const PROBE_EVERY_MS = 60_000;
const MAX_REMEMBERED_MODELS = 100;

export const READY = { probeAt: null, retryAt: 0, fault: null } as const;

/** Throws a UserError if the key was encrypted with another secret key. */
export function connectionOf(app: App, provider: ProviderRow, model = provider.defaultModel): Connection {
  const { kind, baseUrl, sealedKey, timeoutSeconds } = provider;
  const apiKey = sealedKey === null ? undefined : app.secrets.open(sealedKey);
  return { kind, baseUrl, apiKey, model, timeoutMs: timeoutSeconds * 1000 };
}

/** Stores what a call has shown, unless the provider has been given another URL or key since. */
export function recordState(
  app: App,
  provider: ProviderRow,
  changesTo: (current: ProviderRow) => Partial<ProviderRow> | undefined,
): Promise<boolean> {
  return app.store.write(provider.projectKey, async (tx) => {
    const current = await providerById(tx, provider.projectKey, provider.id);
    const changes = current?.revision === provider.revision ? changesTo(current) : undefined;
    if (changes) await updateProvider(tx, provider.id, changes);
    return changes !== undefined;
  });
}

export async function pause(app: App, provider: ProviderRow, fault: string): Promise<void> {
  const probeAt = app.now() + PROBE_EVERY_MS;
  const paused = await recordState(app, provider, (current) =>
    current.probeAt === null ? { probeAt, fault } : undefined,
  );
  if (paused) app.log.warn({ provider: provider.name, fault }, "A provider is paused");
}

const remembered = (provider: ProviderRow): [string, Downgrades][] => JSON.parse(provider.downgrades);

export function downgradesOf(provider: ProviderRow, model: string): Downgrades {
  return remembered(provider).find(([name]) => name === model)?.[1] ?? NO_DOWNGRADES;
}

export async function rememberDowngrades(
  app: App,
  provider: ProviderRow,
  model: string,
  worked: Downgrades,
): Promise<void> {
  await recordState(app, provider, (current) => {
    const known = downgradesOf(current, model);
    const merged: Downgrades = {
      temperature: Math.max(known.temperature, worked.temperature),
      maxTokens: Math.max(known.maxTokens, worked.maxTokens),
      schema: Math.max(known.schema, worked.schema),
    };
    const others = remembered(current).filter(([name]) => name !== model);
    return { downgrades: JSON.stringify([[model, merged], ...others].slice(0, MAX_REMEMBERED_MODELS)) };
  });
}
