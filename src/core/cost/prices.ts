import { isAgentMessage } from "../conversation/turns.ts";
import type { Message, Turn } from "../conversation/types.ts";
import type { OwnPrice } from "./own-prices.ts";
import { dollarsAt, type Rates } from "./rates.ts";

export type ModelCall = Pick<Message, "model" | "provider" | "usage" | "cacheWriteTokens" | "cost">;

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
    if (!table && turns.some((turn) => turn.messages.some((message) => this.needsTable(message, turn.model)))) {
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
    for (const message of turn.messages) {
      if (!isAgentMessage(message) || (message.cost === undefined && !message.usage)) continue;
      const model = message.model ?? turn.model;
      const dollars = this.dollarsOf(message, model, message.provider ?? turn.provider, at);
      if (dollars === null) return hasTokens(message) ? { dollars, unpriced: model ?? "" } : UNKNOWN;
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
