import { basename } from 'node:path/posix'
import type { RunContext } from '../../core/context.js'
import { InputError } from '../../core/errors.js'
import { listSome } from '../../core/quote.js'
import type { LocalFile } from '../arrays/cursor.js'
import { PICKLE_NAME } from '../arrays/detect.js'
import { FILE_FAULTS } from '../file-faults.js'
import type { DataFile } from '../paths.js'
import { mergedShards, readMetadata } from './datatrove.js'
import { refuseLitdata } from './litdata.js'
import { MdsIndexes } from './mds-index.js'
import { MDS_NAME } from './mds.js'
import type { Shard, ShardSettings } from './shard.js'

const BINARY = /\.(bin|npy|npz|safetensors|ds|idx|ds\.(index|loss|metadata))$/i
const ROWS = /\.(arrow|parquet|jsonl(\.gz|\.zstd?)?)$/i

export function isBinaryShard(path: string): boolean {
  return BINARY.test(path) || MDS_NAME.test(path)
}

/** The name of the shard that a file belongs to, if it is an index or the like. */
function ownerOf(name: string): string | undefined {
  const owner = name
    .replace(/\.idx$/, '.bin')
    .replace(/(?<=\.ds)\.(index|loss|metadata)$/, '')
    .replace(/\.csv\.gz$/, '.npy')
  return owner === name ? undefined : owner
}

/** The shards of a folder. Scripts, tokenizers and source text often lie beside them, and are named in a note. */
export function pickShards(paths: string[], folder: string, { notes, faults }: RunContext): string[] {
  const hasMds = paths.some((path) => MDS_NAME.test(path))
  const isBinary = (path: string): boolean => isBinaryShard(path) || (hasMds && basename(path) === 'index.json')
  const kinds = [isBinary, (path: string) => ROWS.test(path), (path: string) => PICKLE_NAME.test(path)]
  const picked = new Set(paths.filter(kinds.find((kind) => paths.some(kind)) ?? (() => true)))
  const left = paths.filter((path) => !picked.has(path) && !picked.has(ownerOf(path) ?? ''))
  for (const path of left) {
    // A shard's name with more after it, as a download leaves it, or a copy that was never unpacked.
    const [, shard = '', ending] = /^(.*)\.(tmp|part|partial|incomplete|crdownload|gz|zstd?|bz2|xz)$/i.exec(path) ?? []
    if (!isBinaryShard(shard) || picked.has(shard)) continue
    const fault = /z/i.test(ending!) ? FILE_FAULTS.packed : FILE_FAULTS.unfinished
    faults.addFile(fault, { location: { file: `${folder}/${path}` } })
  }
  if (left.length > 0) notes.add(`${folder}: not taken for shards, and so not read: ${listSome(left, 4)}.`)
  return [...picked]
}

/** Finds the shards among files, and what lies beside each. */
export class ShardFinder {
  private readonly mds = new MdsIndexes()

  constructor(
    private readonly settings: ShardSettings,
    private readonly signal: AbortSignal | undefined,
  ) {}

  /** Each shard once, whether it was named itself or by its index. */
  async among(files: DataFile[]): Promise<DataFile[]> {
    const given = new Map(files.map((file) => [file.name, file]))
    const found = new Map<string, DataFile>()
    const find = async (from: DataFile, name: string): Promise<DataFile | undefined> =>
      given.get(from.name.slice(0, -basename(from.name).length) + name) ?? from.beside(name, this.signal)
    const add = (file: DataFile): void => {
      // MDS keeps a shard packed, unpacked or both.
      const key = file.name.replace(MDS_NAME, '.mds')
      if (!found.has(key)) found.set(key, file)
    }
    for (const file of files) {
      const name = basename(file.name)
      await refuseLitdata(file, this.signal)
      const owner = ownerOf(name)
      if (name.endsWith('.ds.metadata') && !(await find(file, owner!))) {
        const merged = await mergedShards(file, (other) => find(file, other), this.signal)
        merged.forEach(add)
        if (merged.length > 0) continue
      }
      const wanted = name === 'index.json' ? await this.mds.namesIn(file, this.signal) : owner ? [[owner]] : undefined
      if (!wanted) add(file)
      for (const names of wanted ?? []) {
        let shard: DataFile | undefined
        for (const each of names) shard ??= await find(file, each)
        if (shard) add(shard)
        else {
          throw new InputError(`It describes ${names[0]}, which is missing.`, {
            location: { file: file.name },
            fix: 'Copy that shard again.',
          })
        }
      }
    }
    return [...found.values()]
  }

  /** Downloads what is on the Hub. */
  async describe(file: DataFile, lossMask: DataFile | undefined): Promise<Shard> {
    const { signal, settings } = this
    const name = basename(file.name)
    const local = async (each: DataFile): Promise<LocalFile> => ({ name: each.name, path: await each.fetch(signal) })
    const beside = async (other: string): Promise<LocalFile | undefined> => {
      const found = await file.beside(other, signal)
      return found && local(found)
    }
    const shard: Shard = { ...(await local(file)), ...settings }
    if (name.endsWith('.ds') || settings.format === 'datatrove') {
      shard.index = await beside(`${name}.index`)
      shard.metadata = await beside(`${name}.metadata`).then((found) => found && readMetadata(found))
      shard.lossMask = await beside(`${name}.loss`)
    } else if (name.endsWith('.bin') && settings.format !== 'raw')
      shard.index = await beside(name.replace(/bin$/, 'idx'))
    else if (name.endsWith('.npy')) shard.index = await beside(name.replace(/npy$/, 'csv.gz'))
    else if (MDS_NAME.test(name)) shard.listed = await this.mds.entryOf(file, signal)
    return lossMask ? { ...shard, lossMask: await local(lossMask) } : shard
  }
}
