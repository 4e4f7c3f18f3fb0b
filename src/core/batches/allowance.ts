/** Lets tasks run side by side while their shares add up to `total` at most, in the order in which they ask. */
export class Allowance {
  private readonly waiting: { share: number; start(): void }[] = [];
  private used = 0;

  constructor(private readonly total: number) {}

  /** A task that wants all of it, or more, runs alone. */
  async use<T>(wanted: number, work: () => Promise<T>): Promise<T> {
    const share = Math.min(wanted, this.total);
    await new Promise<void>((start) => {
      this.waiting.push({ share, start });
      this.admit();
    });
    try {
      return await work();
    } finally {
      this.used -= share;
      this.admit();
    }
  }

  private admit(): void {
    for (let next = this.waiting[0]; next && this.used + next.share <= this.total; next = this.waiting[0]) {
      this.waiting.shift();
      this.used += next.share;
      next.start();
    }
  }
}
