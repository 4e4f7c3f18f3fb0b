import type { Page, PageQuery } from "../../api/common.ts";
import type { Edit } from "../../api/edits.ts";
import type { ProviderFields, ProviderView } from "../../api/providers.ts";
import { isoTime } from "../../core/days.ts";
import { refuseStale } from "../../core/edits/stale.ts";
import { found, UserError } from "../../core/errors.ts";
import { DEFAULT_BASE_URLS, DEFAULT_CONCURRENCY, DEFAULT_TIMEOUT_SECONDS } from "../../core/judging/providers.ts";
import { urlProblem } from "../../models/addresses.ts";
import { mapPage, pageOf, readCursor } from "../../store/paging.ts";
import type { Project } from "../../store/projects.ts";
import { deleteProvider, providerById, providersOf, updateProvider } from "../../store/providers.ts";
import type { ProviderRow } from "../../store/schema/providers.ts";
import type { Reader } from "../../store/store.ts";
import { audit } from "../access/audit.ts";
import { type Actor, type App, writeProject } from "../context.ts";
import { newId } from "../ids.ts";
import { READY } from "./provider-state.ts";

const MAX_PROVIDERS = 20;
const SECRET_PARAMETER = /key|token|secret|password|^sig$|^code$/i;

export async function loadProvider(reader: Reader, project: Project, id: string): Promise<ProviderRow> {
  return found(await providerById(reader, project.key, id), `provider ${id}`);
}

export async function listProviders(app: App, project: Project, query: PageQuery): Promise<Page<ProviderView>> {
  const [after = 0] = readCursor(query.cursor, [0]) ?? [];
  const rows = (await providersOf(app.store, project.key)).filter(({ key }) => key > after);
  return mapPage(
    pageOf(rows, query.limit, (row) => [row.key]),
    (row) => providerView(row, app.now()),
  );
}

export function addProvider(app: App, project: Project, actor: Actor, fields: ProviderFields): Promise<ProviderView> {
  const draft = newProvider(app, project, fields);
  return writeProject(app, project.key, async (tx) => {
    const others = await providersOf(tx, project.key);
    if (others.length >= MAX_PROVIDERS)
      throw new UserError("unprocessable", `A project has at most ${MAX_PROVIDERS} providers.`);
    assertFreeName(draft, others);
    const [key = 0] = await tx.reserveKeys(1);
    await tx.insertMany("providers", [{ ...draft, key }]);
    await audit(tx, project, actor, "provider.created", { name: draft.name, baseUrl: draft.baseUrl });
    return providerView(draft, app.now());
  });
}

export function changeProvider(
  app: App,
  project: Project,
  actor: Actor,
  id: string,
  edit: Edit<Partial<ProviderFields>>,
): Promise<ProviderView> {
  const { base, ...changes } = edit;
  return writeProject(app, project.key, async (tx) => {
    const before = await loadProvider(tx, project, id);
    const provider = changedProvider(app, before, changes);
    refuseStale(edit, providerView(before, app.now()), providerView(provider, app.now()));
    assertFreeName(provider, await providersOf(tx, project.key));
    await updateProvider(tx, id, provider);
    const { name, baseUrl } = provider;
    await audit(tx, project, actor, "provider.changed", { name, baseUrl, fields: Object.keys(changes) });
    return providerView(provider, app.now());
  });
}

export function removeProvider(app: App, project: Project, actor: Actor, id: string): Promise<void> {
  return writeProject(app, project.key, async (tx) => {
    const { name } = await loadProvider(tx, project, id);
    await deleteProvider(tx, id);
    await audit(tx, project, actor, "provider.deleted", { name });
  });
}

export function newProvider(app: App, project: Project, fields: ProviderFields): ProviderRow {
  const { name, kind, defaultModel, apiKey } = fields;
  return {
    key: 0,
    id: newId("pv"),
    projectKey: project.key,
    name,
    kind,
    baseUrl: checkedUrl(fields.baseUrl ?? DEFAULT_BASE_URLS[kind]),
    sealedKey: apiKey ? app.secrets.seal(apiKey) : null,
    defaultModel,
    concurrency: fields.concurrency ?? DEFAULT_CONCURRENCY,
    timeoutSeconds: fields.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS,
    revision: 1,
    downgrades: "[]",
    ...READY,
    createdAt: app.now(),
  };
}

/** The stored key goes only where it was meant to go. */
export function changedProvider(app: App, before: ProviderRow, changes: Partial<ProviderFields>): ProviderRow {
  const { apiKey, ...plain } = changes;
  const provider = { ...before, ...plain, baseUrl: checkedUrl(plain.baseUrl ?? before.baseUrl) };
  const moved = provider.baseUrl !== before.baseUrl || provider.kind !== before.kind;
  if (apiKey === undefined && moved && before.sealedKey !== null) {
    throw new UserError(
      "invalid",
      "apiKey: give the key again, or an empty one, when the base URL or the kind changes.",
    );
  }
  if (apiKey === undefined && !moved) return provider;
  const sealedKey = apiKey ? app.secrets.seal(apiKey) : null;
  return {
    ...provider,
    ...READY,
    sealedKey,
    revision: before.revision + 1,
    downgrades: moved ? "[]" : before.downgrades,
  };
}

export function providerView(provider: ProviderRow, now: number): ProviderView {
  const { id, name, kind, baseUrl, defaultModel, concurrency, timeoutSeconds, probeAt, retryAt } = provider;
  const status = probeAt !== null ? "paused" : retryAt > now ? "waiting" : "ready";
  return {
    id,
    name,
    kind,
    baseUrl,
    hasKey: provider.sealedKey !== null,
    defaultModel,
    concurrency,
    timeoutSeconds,
    status,
    reason: status === "ready" ? null : provider.fault,
    retryAt: status === "ready" ? null : isoTime(probeAt ?? retryAt),
    createdAt: isoTime(provider.createdAt),
  };
}

function checkedUrl(baseUrl: string): string {
  const problem = urlProblem(baseUrl);
  if (problem) throw new UserError("invalid", `baseUrl: ${problem}.`);
  if ([...new URL(baseUrl).searchParams.keys()].some((name) => SECRET_PARAMETER.test(name))) {
    throw new UserError("invalid", "baseUrl: must hold no key, since it is shown. Give the key as apiKey.");
  }
  return baseUrl;
}

function assertFreeName({ id, name }: ProviderRow, all: readonly ProviderRow[]): void {
  if (all.some((other) => other.id !== id && other.name.toLowerCase() === name.toLowerCase())) {
    throw new UserError("conflict", `name: there is already a provider called ${name}.`);
  }
}
