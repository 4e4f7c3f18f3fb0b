const waiting = new Set<() => void>();

function runAll(): void {
  for (const work of [...waiting]) {
    cancelBeforeExit(work);
    work();
  }
}

/** Runs `work` once when the process has nothing else left to do. All clients share one listener. */
export function beforeExit(work: () => void): void {
  if (waiting.size === 0) globalThis.process?.on?.("beforeExit", runAll);
  waiting.add(work);
}

export function cancelBeforeExit(work: () => void): void {
  if (waiting.delete(work) && waiting.size === 0) globalThis.process?.off?.("beforeExit", runAll);
}
