import { createCipheriv, createDecipheriv, hash, randomBytes } from 'node:crypto'
import { readdir, readFile, rm, stat, utimes, writeFile } from 'node:fs/promises'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import type { ExecutorOptions } from '../../core/executor.js'
import { writeAtomically } from '../../core/write.js'
import { toPath } from '../../io/paths.js'

const MOST_BYTES = 1e9
/** An entry counts as at least this, which bounds their number too. */
const LEAST_BYTES = 16e3
const [NONCE, TAG] = [12, 16]
/** The folder may be one that holds other things. */
const OWN_NAME = /^[\da-f]{64}\.results(\.[\da-f-]{36}\.incomplete)?$/

/** Undefined where the cache is off. */
export function cacheFolderOf(option: ExecutorOptions['cache']): string | undefined {
  const { VITEST_LLM_DATA_CACHE: stated, XDG_CACHE_HOME: home } = process.env
  if (option === false || (option === undefined && stated === 'off')) return undefined
  if (option !== undefined && option !== true) return resolve(toPath(option))
  return resolve(
    stated && stated !== 'off' ? toPath(stated) : join(home || join(homedir(), '.cache'), 'vitest-llm-data'),
  )
}

/**
 * Bytes by a key. An entry is encrypted with its key and named by a hash of that, so it shows nothing to whoever lacks
 * the data, and any damage is noticed. Whatever the file system throws is a miss.
 */
export class Store {
  private hasGrown = false

  constructor(
    private readonly folder: string,
    private readonly mostBytes = MOST_BYTES,
  ) {}

  async has(key: Buffer): Promise<boolean> {
    return (await stat(this.pathOf(key)).catch(() => undefined)) !== undefined
  }

  async read(key: Buffer): Promise<Buffer | undefined> {
    try {
      const stored = await readFile(this.pathOf(key))
      const cipher = createDecipheriv('aes-256-gcm', key, stored.subarray(0, NONCE), { authTagLength: TAG })
      cipher.setAuthTag(stored.subarray(NONCE, NONCE + TAG))
      const bytes = Buffer.concat([cipher.update(stored.subarray(NONCE + TAG)), cipher.final()])
      await utimes(this.pathOf(key), new Date(), new Date()).catch(() => {})
      return bytes
    } catch {
      return undefined
    }
  }

  /** Other runs see a whole entry or none. */
  async write(key: Buffer, bytes: Uint8Array): Promise<void> {
    if (bytes.length > this.mostBytes / 2) return
    const nonce = randomBytes(NONCE)
    const cipher = createCipheriv('aes-256-gcm', key, nonce)
    const body = [cipher.update(bytes), cipher.final()]
    await writeAtomically(this.pathOf(key), (draft) => writeFile(draft, [nonce, cipher.getAuthTag(), ...body])).then(
      () => (this.hasGrown = true),
      () => {},
    )
  }

  /** Deletes the entries that were used least lately, until the rest are within the bound. */
  async prune(): Promise<void> {
    if (!this.hasGrown) return
    const names = (await readdir(this.folder).catch(() => [])).filter((name) => OWN_NAME.test(name))
    const entries = await Promise.all(
      names.map(async (name) => {
        const { size = 0, mtimeMs = 0 } = (await stat(join(this.folder, name)).catch(() => undefined)) ?? {}
        return { name, size, mtimeMs }
      }),
    )
    let kept = 0
    for (const { name, size } of entries.sort((a, b) => b.mtimeMs - a.mtimeMs))
      if ((kept += Math.max(size, LEAST_BYTES)) > this.mostBytes) await rm(join(this.folder, name)).catch(() => {})
  }

  private pathOf(key: Buffer): string {
    return join(this.folder, `${hash('sha256', key)}.results`)
  }
}
