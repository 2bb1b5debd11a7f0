import { isSpace } from '../../core/text.js'

/**
 * How often each byte is in the documents that did not come whole, less how often it is in the leftovers. Text that
 * repeats itself cannot be followed from window to window, but this still shows whether any of it was lost or added.
 */
export class ByteBalance {
  readonly #counts = new Float64Array(256)

  add(bytes: Buffer, times: number): void {
    const counts = this.#counts
    if (times !== 0) for (let i = 0; i < bytes.length; i++) counts[bytes[i]!]! += times
  }

  /** Of whitespace only line breaks count. Undefined if the trainer gets bytes that the source lacks, which could make up for others. */
  get lost(): number | undefined {
    const counts = this.#counts.filter((_, byte) => byte > 0x7f || !isSpace(byte))
    const lineBreaks = Math.max(0, this.#counts[0x0a]!)
    return counts.some((count) => count < 0) ? undefined : counts.reduce((sum, count) => sum + count, lineBreaks)
  }
}
