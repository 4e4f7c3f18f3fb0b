import { defineConfig } from "vitest/config";

/** Seeded and slow. The short form leaves them out. */
const SIMULATIONS = [
  "src/core/evaluators/estimate.test.ts",
  "src/core/insights/changes/simulation.test.ts",
  "src/services/demo/traffic.test.ts",
];

export default defineConfig({
  test: {
    globalSetup: ["test/support/global-setup.ts"],
    // Built code needs no transform, and runs faster without one.
    server: { deps: { external: [/\/dist\//] } },
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: 3,
    expect: { poll: { timeout: 20_000, interval: 50 } },
    include: ["src/**/*.test.ts", "test/**/*.test.ts"],
    exclude: ["test/faults/**", "test/fixtures/**", ...(process.env.MARKSHEET_TEST_SHORT ? SIMULATIONS : [])],
    // Files share their workers, and so their loaded modules and one browser each.
    isolate: false,
  },
});
