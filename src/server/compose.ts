import { destination, pino } from "pino";
import type { Config } from "../services/config.ts";
import type { App } from "../services/context.ts";
import { createSecrets, secretKeyOf } from "../services/secrets.ts";
import { openStore } from "../store/open.ts";
import type { Feature } from "./feature.ts";
import { access } from "./features/access.ts";
import { conversations } from "./features/conversations.ts";
import { demo } from "./features/demo.ts";
import { overview } from "./features/overview.ts";
import { settings } from "./features/settings.ts";
import { work } from "./features/work.ts";

/** Listeners and `start` run in this order. */
export const FEATURES: readonly Feature[] = [access, settings, conversations, overview, work, demo];

export async function createApp(config: Config): Promise<App> {
  return {
    config,
    store: await openStore(config),
    secrets: createSecrets(secretKeyOf(config)),
    hooks: FEATURES.flatMap((feature) => feature.listeners ?? []),
    // A log that cannot be written, as on a full disk, must not end the server.
    log: pino(
      { level: config.logLevel, base: undefined },
      destination({ fd: 2, sync: true }).on("error", () => {}),
    ),
    now: Date.now,
  };
}
