import { defineConfig } from "vitest/config";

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
    exclude: ["test/faults/**", "test/fixtures/**"],
    // Files share their workers, and so their loaded modules and one browser each.
    isolate: false,
  },
});
