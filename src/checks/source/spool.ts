import { randomUUID } from 'node:crypto'
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

const MOST_IN_MEMORY = 32 * 2 ** 20
const abandoned = new FinalizationRegistry<number>(closeSync)

/** Bytes that are appended, and read at any place. All but the latest go to a temporary file that has no name. */
export class Spool {
  size = 0
  #latest = Buffer.alloc(0)
  #written = 0
  #file: number | undefined

  append(bytes: Buffer): void {
    if (this.size > this.#written && this.size - this.#written + bytes.length > MOST_IN_MEMORY) this.#writeOut()
    const used = this.size - this.#written
    if (used + bytes.length > this.#latest.length)
      this.#latest = Buffer.concat([this.#latest.subarray(0, used)], Math.max(used + bytes.length, 2 * used))
    this.size += bytes.copy(this.#latest, used)
  }

  /** A range within what one call appended. */
  read(from: number, to: number): Buffer {
    if (from >= this.#written) return this.#latest.subarray(from - this.#written, to - this.#written)
    const bytes = Buffer.allocUnsafe(to - from)
    readSync(this.#file!, bytes, 0, bytes.length, from)
    return bytes
  }

  close(): void {
    if (abandoned.unregister(this)) closeSync(this.#file!)
  }

  #writeOut(): void {
    if (this.#file === undefined) {
      const path = join(tmpdir(), `vitest-llm-data-${randomUUID()}`)
      this.#file = openSync(path, 'wx+', 0o600)
      abandoned.register(this, this.#file, this)
      unlinkSync(path)
    }
    writeFileSync(this.#file, this.#latest.subarray(0, this.size - this.#written))
    this.#written = this.size
  }
}
