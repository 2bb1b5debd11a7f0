import { createHash, getHashes } from 'node:crypto'
import type { OpenFile } from '../arrays/cursor.js'
import { Mismatch } from '../arrays/errors.js'

interface Hasher {
  update(bytes: Uint8Array): unknown
  hex(): string
}

/** Compares a shard with one of the hashes that its index lists. Most indexes list none. */
export async function verifyHash(file: OpenFile, listed: Record<string, unknown>): Promise<void> {
  for (const [algorithm, expected] of Object.entries(listed)) {
    const hasher = await hasherOf(algorithm)
    if (!hasher) continue
    for await (const bytes of file.handle.createReadStream({ start: 0, autoClose: false }))
      hasher.update(bytes as Buffer)
    if (hasher.hex() === expected) return
    throw new Mismatch(`Its ${algorithm} hash is not the one in index.json.`, { file: file.name })
  }
}

/** By Python's name. Undefined for the XXH3 family. */
async function hasherOf(algorithm: string): Promise<Hasher | undefined> {
  if (algorithm === 'xxh32' || algorithm === 'xxh64') {
    const library = await (await import('xxhash-wasm')).default()
    const [hash, digits] = algorithm === 'xxh32' ? [library.create32(), 8] : [library.create64(), 16]
    return { update: (bytes) => hash.update(bytes), hex: () => hash.digest().toString(16).padStart(digits, '0') }
  }
  const name = { blake2b: 'blake2b512', blake2s: 'blake2s256' }[algorithm] ?? algorithm.replace('_', '-')
  if (!getHashes().includes(name)) return undefined
  const hash = createHash(name)
  return { update: (bytes) => hash.update(bytes), hex: () => hash.digest('hex') }
}
