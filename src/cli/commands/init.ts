import type { Command } from "commander";

export function register(program: Command): void {
  program
    .command("init")
    .description("write a starter test suite")
    .argument("[file]", "where to write it", "suite.yaml")
    .option("--agent <name>", "the agent's name", "my-agent")
    .option("--json", "print the result as JSON")
    .action(async (file: string, options: { agent: string; json?: boolean }) => {
      const { writeStarter } = await import("../suite/starter.ts");
      await writeStarter(file, options);
    });
}
