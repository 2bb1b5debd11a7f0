import { basename, dirname } from 'node:path/posix'
import { InputError } from '../../core/errors.js'
import { is } from '../../core/options.js'
import { isRecord } from '../../core/values.js'
import { ensure } from '../damage.js'
import { readSideFile, type DataFile } from '../paths.js'
import { MDS_NAME } from './mds.js'
import type { Shard } from './shard.js'

/** One file of a shard. A compressed shard has two. */
type Listed = NonNullable<Shard['listed']> & { name: string }

/** Reads the `index.json` of each folder once. */
export class MdsIndexes {
  private readonly byFolder = new Map<string, Map<string, Listed> | undefined>()

  /** For each shard, the names that it may have. */
  async namesIn(index: DataFile, signal: AbortSignal | undefined): Promise<string[][]> {
    return (await readIndex(index, signal)).map((forms) => forms.map(({ name }) => name))
  }

  async entryOf(file: DataFile, signal: AbortSignal | undefined): Promise<Shard['listed']> {
    const folder = dirname(file.name)
    if (!this.byFolder.has(folder)) {
      const index = await file.beside('index.json', signal)
      this.byFolder.set(
        folder,
        index && new Map((await readIndex(index, signal)).flat().map((each) => [each.name, each])),
      )
    }
    const entries = this.byFolder.get(folder)
    return entries && (entries.get(basename(file.name)) ?? null)
  }
}

async function readIndex(index: DataFile, signal: AbortSignal | undefined): Promise<Listed[][]> {
  const text = await readSideFile(index.name, await index.fetch(signal))
  try {
    const { shards } = JSON.parse(text.trimStart()) as { shards: Record<string, unknown>[] }
    return shards.map(({ samples, zip_data: packed, raw_data: raw }) =>
      (packed ? [packed, raw] : [raw]).map((form) => {
        ensure(isRecord(form) && is.integer.accepts(form.bytes) && is.integer.accepts(samples), 'No sizes.')
        const name = String(form.basename)
        ensure(MDS_NAME.test(name) && !name.split(/[\\/]/).includes('..'), 'No shard of this folder.')
        return {
          name,
          samples: samples as number,
          bytes: form.bytes as number,
          hashes: isRecord(form.hashes) ? form.hashes : {},
        }
      }),
    )
  } catch {
    throw new InputError('This cannot be read as the index of MDS shards.', {
      location: { file: index.name },
      fix: 'Copy it again, or write the shards again with MDSWriter.',
    })
  }
}
