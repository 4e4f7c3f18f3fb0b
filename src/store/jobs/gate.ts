/** Lets jobs run side by side, or one of them alone, in the order in which they ask. */
export class Gate {
  private readonly waiting: { alone: boolean; enter(): void }[] = [];
  private inside = 0;
  private exclusive = false;

  async pass<T>(alone: boolean, work: () => Promise<T>): Promise<T> {
    await new Promise<void>((enter) => {
      this.waiting.push({ alone, enter });
      this.admit();
    });
    try {
      return await work();
    } finally {
      this.inside--;
      this.admit();
    }
  }

  private admit(): void {
    for (let next = this.waiting[0]; next; next = this.waiting[0]) {
      if (this.inside > 0 && (next.alone || this.exclusive)) return;
      this.waiting.shift();
      this.inside++;
      this.exclusive = next.alone;
      next.enter();
    }
  }
}
