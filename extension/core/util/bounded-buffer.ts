/** Collects a stream of any length in fixed memory, keeping its start and its end. */
export class BoundedBuffer {
  private readonly head: Buffer[] = [];
  private readonly tail: Buffer[] = [];
  private headBytes = 0;
  private tailBytes = 0;
  private totalBytes = 0;
  private readonly half: number;

  constructor(limit: number) {
    this.half = Math.ceil(limit / 2);
  }

  push(chunk: Buffer): void {
    this.totalBytes += chunk.length;
    const forHead = chunk.subarray(0, this.half - this.headBytes);
    if (forHead.length) this.head.push(forHead);
    this.headBytes += forHead.length;

    const rest = chunk.subarray(forHead.length);
    if (rest.length) this.tail.push(rest);
    this.tailBytes += rest.length;
    while (this.tail[0] && this.tailBytes - this.tail[0].length >= this.half) {
      this.tailBytes -= this.tail[0].length;
      this.tail.shift();
    }
  }

  get droppedBytes(): number {
    return Math.max(0, this.totalBytes - 2 * this.half);
  }

  /** What was kept, with a line in the middle that says how much was not. */
  contents(): Buffer {
    if (!this.droppedBytes) return Buffer.concat([...this.head, ...this.tail]);
    const notice = Buffer.from(`\n[… ${this.droppedBytes} bytes dropped …]\n`);
    return Buffer.concat([...this.head, notice, Buffer.concat(this.tail).subarray(-this.half)]);
  }
}
