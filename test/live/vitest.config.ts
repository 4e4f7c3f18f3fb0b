import { defineConfig } from "vitest/config";
import base from "../../vitest.config.ts";

export default defineConfig({ test: { ...base.test, include: ["test/live/*.live.ts"], testTimeout: 600_000 } });
