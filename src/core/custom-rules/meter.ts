import { Unknown } from "./subject.ts";

/** What one rule may spend on one answer or conversation. A step is about the work of one operator. */
export const MOST_STEPS = 1_000_000;
const CHARACTERS_PER_STEP = 32;
/** Making an error, which `||` and `exists` may pass over, takes as long as this many steps. */
const STEPS_PER_ERROR = 500;

const EXHAUSTED = new Unknown(`The rule needs more than ${MOST_STEPS.toLocaleString("en")} steps here.`);
/** These hand on a list that a macro is building, which has been paid for item by item. */
const BUILDING = new Set(["accuPush", "accuValue", "?:"]);
const COMPARING = new Set(["==", "!=", "in"]);

interface Node {
  op: string;
}

/** The part of the interpreter through which it runs every node of an expression. */
export interface Interpreter {
  run(node: Node, context: unknown): unknown;
  tryEval(node: Node, context: unknown): unknown;
}

/** Counts an evaluation's steps. It counts work and not time, so a rule gives the same result on any machine. */
export class Meter {
  private left = 0;
  private parent = "";

  /** Gives `evaluate` a fresh budget. Running out is an error even where the expression passes over it. */
  measure<T>(evaluate: () => T): T {
    this.left = MOST_STEPS;
    try {
      const result = evaluate();
      this.spend(0);
      return result;
    } catch (error) {
      throw this.left < 0 ? EXHAUSTED : error;
    }
  }

  spend(steps: number): void {
    this.left -= steps;
    if (this.left < 0) throw EXHAUSTED;
  }

  /** Makes each node cost a step, and more for the size of what it gives, which bounds what the next can do with it. */
  attach(interpreter: Interpreter): void {
    const [run, tryEval] = [interpreter.run.bind(interpreter), interpreter.tryEval.bind(interpreter)];
    interpreter.run = (node, context) => {
      const { parent } = this;
      this.spend(1);
      this.parent = node.op;
      try {
        const value = run(node, context);
        if (COMPARING.has(parent)) this.spendOnAll(value);
        else if (!BUILDING.has(node.op)) this.spend(stepsFor(value));
        return value;
      } finally {
        this.parent = parent;
      }
    };
    interpreter.tryEval = (node, context) => {
      this.spend(0);
      const value = tryEval(node, context);
      if (value instanceof Error) this.spend(STEPS_PER_ERROR);
      return value;
    };
  }

  private spendOnAll(value: unknown): void {
    this.spend(stepsFor(value));
    if (Array.isArray(value) || value instanceof Map) for (const item of value.values()) this.spendOnAll(item);
    else if (isLiteralMap(value)) for (const item of Object.values(value)) this.spendOnAll(item);
  }
}

function stepsFor(value: unknown): number {
  if (typeof value === "string") return value.length / CHARACTERS_PER_STEP;
  return Array.isArray(value) ? value.length : value instanceof Map ? value.size : 0;
}

function isLiteralMap(value: unknown): value is object {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}
