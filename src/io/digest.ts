import { createHash, subtle } from 'node:crypto'
import { open } from 'node:fs/promises'

const BLOCK = 2 ** 21
/** As many as Node's own pool has threads, on which the reading and the hashing are done. */
const AT_A_TIME = 4

/** Of all the content: SHA-256 over that of each block. */
export async function digestOf(path: string, signal: AbortSignal | undefined): Promise<string> {
  const handle = await open(path)
  try {
    const stats = await handle.stat()
    const hashes: ArrayBuffer[] = []
    let next = 0
    async function hashBlocks(): Promise<void> {
      const buffer = Buffer.allocUnsafeSlow(Math.min(BLOCK, stats.size))
      for (let block = next++; block * BLOCK < stats.size; block = next++) {
        signal?.throwIfAborted()
        const { bytesRead } = await handle.read(buffer, 0, buffer.length, block * BLOCK)
        if (bytesRead < Math.min(BLOCK, stats.size - block * BLOCK)) throw new Error(`${path} has become shorter.`)
        hashes[block] = await subtle.digest('SHA-256', buffer.subarray(0, bytesRead))
      }
    }
    await Promise.all(Array.from({ length: Math.min(AT_A_TIME, Math.ceil(stats.size / BLOCK)) }, hashBlocks))
    const all = hashes.reduce((hash, each) => hash.update(new Uint8Array(each)), createHash('sha256'))
    return all.digest('hex')
  } finally {
    await handle.close()
  }
}
