const STEP_BYTES = 40_000;

/** A coding agent's run of about `bytes`: one question, many tool calls that print source code, and one answer. */
export function longRun(number, bytes, fields = {}) {
  const steps = Array.from({ length: Math.ceil(bytes / STEP_BYTES) }, (_, step) => {
    const lines = [];
    for (let size = 0; size < STEP_BYTES; size += lines.at(-1).length + 2) {
      const value = (number * 7919 + step * 104_729 + lines.length * 1_299_709).toString(36);
      lines.push(`${lines.length + 1} │ const item_${value} = lookUp(table, ${lines.length * step});`);
    }
    const call = { name: "read_file", arguments: JSON.stringify({ path: `src/part-${step}.ts` }) };
    return [
      { role: "assistant", content: null, tool_calls: [{ id: `call-${step}`, type: "function", function: call }] },
      { role: "tool", tool_call_id: `call-${step}`, content: lines.join("\n") },
    ];
  });
  return {
    id: `run-${number}`,
    agent: "coder",
    messages: [
      { role: "user", content: `Mend the failing test in package ${number}.` },
      ...steps.flat(),
      { role: "assistant", content: "The test passes now." },
    ],
    ...fields,
  };
}
