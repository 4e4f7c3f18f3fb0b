import { isAgentMessage } from "../conversation/turns.ts";
import type { ModelCall, Turn, Usage } from "../conversation/types.ts";
import type { OwnPrice } from "./own-prices.ts";
import { dollarsAt, type Rates } from "./rates.ts";

export interface Cost {
  /** Null where it is not known, which is never the same as free. */
  dollars: number | null;
  /** The model whose tokens have no price. Empty where the sender named no model. */
  unpriced?: string;
}

const UNKNOWN: Cost = { dollars: null };

let table: typeof import("./price-table.ts") | undefined;

/** Prices model calls: by the sender's own figure, else by the project's prices, else by the list prices. */
export class Prices {
  private readonly exact = new Map<string, Rates>();
  private readonly prefixes: [string, Rates][] = [];

  constructor(own: readonly OwnPrice[] = []) {
    for (const price of own) {
      const name = price.model.toLowerCase();
      if (name.endsWith("*")) this.prefixes.push([name.slice(0, -1), price]);
      else this.exact.set(name, price);
    }
    this.prefixes.sort(([a], [b]) => b.length - a.length);
  }

  /** The cost of each turn. `at` is the time of those that have none, since list prices change. */
  async ofTurns(turns: readonly Turn[], at: number): Promise<Cost[]> {
    if (!table && turns.some((turn) => callsOf(turn).some((call) => this.needsTable(call, turn.model)))) {
      table = await import("./price-table.ts");
    }
    return turns.map((turn) => this.ofTurn(turn, turn.timestamp ?? at));
  }

  /** The cost of one call, such as a judge's. Price the mean call, not a sum of many: a long input can cost more. */
  async ofCall(call: ModelCall, at: number): Promise<number | null> {
    if (!table && this.needsTable(call)) table = await import("./price-table.ts");
    return this.dollarsOf(call, call.model, call.provider, at);
  }

  /** One call without a price leaves the whole answer without one, since a part would pass for the whole. */
  private ofTurn(turn: Turn, at: number): Cost {
    let sum: number | undefined;
    for (const call of callsOf(turn)) {
      const model = call.model ?? turn.model;
      const dollars = this.dollarsOf(call, model, call.provider ?? turn.provider, at);
      if (dollars === null) return { dollars, unpriced: model ?? "" };
      sum = (sum ?? 0) + dollars;
    }
    return sum === undefined ? UNKNOWN : { dollars: sum };
  }

  private dollarsOf(
    call: ModelCall,
    model: string | undefined,
    provider: string | undefined,
    at: number,
  ): number | null {
    const { usage, cost } = call;
    if (cost || !usage || (cost === 0 && !hasTokens(call))) return cost ?? null;
    if (model === undefined) return null;
    const own = this.ownRates(model);
    if (own) return dollarsAt(own, usage, call.cacheWriteTokens);
    const listed = table?.listedRates(model, provider, at);
    // Senders write 0 for a model whose price they lack, so a 0 beside tokens stands only for a model that has one.
    return listed ? (cost ?? dollarsAt(listed, usage, call.cacheWriteTokens)) : null;
  }

  private needsTable(call: ModelCall, usualModel?: string): boolean {
    const model = call.model ?? usualModel;
    return !call.cost && call.usage !== undefined && model !== undefined && !this.ownRates(model);
  }

  private ownRates(model: string): Rates | undefined {
    if (this.exact.size + this.prefixes.length === 0) return undefined;
    const name = model.toLowerCase();
    return this.exact.get(name) ?? this.prefixes.find(([prefix]) => name.startsWith(prefix))?.[1];
  }
}

function hasTokens({ usage }: ModelCall): boolean {
  return usage !== undefined && usage.inputTokens + usage.outputTokens > 0;
}

/** The calls of a turn that have a cost or tokens, each with only its own tokens. */
function callsOf({ messages }: Turn): ModelCall[] {
  const calls: ModelCall[] = [];
  for (const message of messages) {
    if (!isAgentMessage(message)) continue;
    const { sideCalls, usage } = message;
    const own = sideCalls && usage ? { ...message, usage: without(usage, sideCalls) } : message;
    if (own.cost !== undefined || hasTokens(own)) calls.push(own);
    if (sideCalls) for (const call of sideCalls) if (call.cost !== undefined || hasTokens(call)) calls.push(call);
  }
  return calls;
}

function without(usage: Usage, calls: readonly ModelCall[]): Usage {
  const rest = (key: keyof Usage): number =>
    Math.max(
      0,
      calls.reduce((left, call) => left - (call.usage?.[key] ?? 0), usage[key]),
    );
  return {
    inputTokens: rest("inputTokens"),
    outputTokens: rest("outputTokens"),
    cachedInputTokens: rest("cachedInputTokens"),
  };
}
