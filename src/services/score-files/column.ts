const CHUNK_BITS = 12;
const CHUNK = 1 << CHUNK_BITS;
const MOST_CODES = 255;

/**
 * A number for each row, NaN at first. It takes nothing for a stretch of rows that have none, a byte a row while the
 * column has few different values, and else eight.
 */
export class Column {
  private readonly chunks: (Uint8Array | Float64Array | undefined)[] = [];
  private readonly values = [Number.NaN];
  private readonly codes = new Map([[Number.NaN, 0]]);
  /** Neighbouring rows often have the same value. */
  private lastCode = 0;

  get(row: number): number {
    const chunk = this.chunks[row >>> CHUNK_BITS];
    if (!chunk) return Number.NaN;
    const stored = chunk[row & (CHUNK - 1)] as number;
    return chunk instanceof Uint8Array ? (this.values[stored] as number) : stored;
  }

  set(row: number, value: number): void {
    const at = row >>> CHUNK_BITS;
    let chunk = this.chunks[at];
    if (chunk instanceof Uint8Array && this.values[this.lastCode] === value) {
      chunk[row & (CHUNK - 1)] = this.lastCode;
      return;
    }
    if (!chunk && Number.isNaN(value)) return;
    chunk ??= new Uint8Array(CHUNK);
    const code = chunk instanceof Uint8Array ? this.codeOf(value) : undefined;
    if (code === undefined && chunk instanceof Uint8Array) {
      chunk = Float64Array.from(chunk, (each) => this.values[each] as number);
    }
    chunk[row & (CHUNK - 1)] = code ?? value;
    this.chunks[at] = chunk;
  }

  private codeOf(value: number): number | undefined {
    let code = this.codes.get(value);
    if (code === undefined && this.values.length <= MOST_CODES) {
      code = this.values.push(value) - 1;
      this.codes.set(value, code);
    }
    this.lastCode = code ?? 0;
    return code;
  }
}
