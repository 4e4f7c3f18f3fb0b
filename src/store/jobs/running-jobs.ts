import { closeSync, constants, ftruncateSync, openSync, readFileSync, writeSync } from "node:fs";

const SLOT_BYTES = 8;

/**
 * A small file with the row ids of the jobs that an embedded store is running, so that the next process knows which
 * died with this one. A commit for each start would be too slow. The file is never synced: the system keeps what a
 * dead process wrote, and a power cut is no job's fault.
 */
export class RunningJobs {
  /** The row ids that the last process left in the file. */
  readonly died: number[];
  private readonly fd: number;
  private readonly freeSlots: number[] = [];
  private slots = 0;

  constructor(
    path: string,
    private readonly onError: (error: unknown) => void,
  ) {
    this.fd = openSync(path, constants.O_RDWR | constants.O_CREAT, 0o600);
    const left = readFileSync(this.fd);
    const slots = Math.floor(left.length / SLOT_BYTES);
    this.died = Array.from({ length: slots }, (_, slot) => left.readDoubleLE(slot * SLOT_BYTES)).filter((id) => id > 0);
    this.clear();
  }

  async during<T>(rowid: number, work: () => Promise<T>): Promise<T> {
    const slot = this.freeSlots.pop() ?? this.slots++;
    this.write(slot, rowid);
    try {
      return await work();
    } finally {
      this.write(slot, 0);
      this.freeSlots.push(slot);
    }
  }

  clear(): void {
    ftruncateSync(this.fd);
  }

  close(): void {
    closeSync(this.fd);
  }

  private write(slot: number, rowid: number): void {
    const bytes = Buffer.alloc(SLOT_BYTES);
    bytes.writeDoubleLE(rowid);
    try {
      writeSync(this.fd, bytes, 0, SLOT_BYTES, slot * SLOT_BYTES);
    } catch (error) {
      // On a full disk the job still runs, unrecorded.
      this.onError(error);
    }
  }
}
