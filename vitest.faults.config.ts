import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** The kills go first: on PostgreSQL they end in a long idle wait, which the other files can use. */
class KillsFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number => (moduleId.endsWith("kill.test.ts") ? 0 : 1);
    return files.toSorted((a, b) => rank(a) - rank(b) || a.moduleId.localeCompare(b.moduleId));
  }
}

export default defineConfig(({ mode }) => ({
  test: {
    include: ["test/faults/**/*.test.ts"],
    globalSetup: ["test/support/global-setup.ts"],
    sequence: { sequencer: KillsFirst },
    reporters: ["verbose"],
    disableConsoleIntercept: true,
    testTimeout: mode === "short" ? 300_000 : 1_800_000,
    hookTimeout: 120_000,
    // The full form takes one file at a time, or others would take the processor from the flood.
    maxWorkers: mode === "short" ? 3 : 1,
  },
}));
