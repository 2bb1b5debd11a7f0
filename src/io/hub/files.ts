import { stat } from 'node:fs/promises'
import { dirname, join } from 'node:path/posix'
import picomatch from 'picomatch'
import type { RunContext } from '../../core/context.js'
import { plural } from '../../core/numbers.js'
import { CARD_YAML } from '../card.js'
import { formatByName } from '../detect.js'
import { FILE_FAULTS } from '../file-faults.js'
import { dataFilesOf, givenFiles, type FolderOptions } from '../folder.js'
import { noMatch, type DataFile, type Place } from '../paths.js'
import { findMissingShards } from '../series.js'
import { formatHubAddress, parseHubAddress, type HubAddress } from './address.js'
import { hubError } from './errors.js'
import type { ListedFile } from './listing.js'
import { Snapshot } from './snapshot.js'

/** The files of `hf://datasets/owner/name@revision/glob`. Every read of one source sees the same commit. */
export function hubFiles(source: string, options: FolderOptions): Place {
  const address = parseHubAddress(source)
  const description = formatHubAddress(address)
  let opened: Snapshot | undefined
  return {
    description,
    async list(context) {
      const snapshot = (opened ??= new Snapshot(address))
      const files = await findOnHub(address, snapshot, options, context)
      const { revision } = snapshot
      context.hubSources.set(description, revision)
      if (!revision.pinned)
        context.notes.add(`${description} can change. To keep what was read, write @${revision.commit} after its name.`)
      const describe = ({ path, size }: ListedFile): DataFile => ({
        name: formatHubAddress({ ...address, path }),
        size,
        version: revision.commit!,
        isRemote: true,
        fetch: (signal) => fetchFile(address, snapshot, path, signal),
        async beside(name, signal) {
          const near = join(dirname(path), name)
          const local = await snapshot.file(near, signal)
          return local === undefined ? undefined : describe({ path: near, size: (await stat(local)).size })
        },
      })
      return files.map(describe)
    },
  }
}

async function fetchFile(address: HubAddress, snapshot: Snapshot, path: string, signal?: AbortSignal): Promise<string> {
  return (await snapshot.file(path, signal)) ?? Promise.reject(notFound({ ...address, path }))
}

async function findOnHub(
  address: HubAddress,
  snapshot: Snapshot,
  options: FolderOptions,
  context: RunContext,
): Promise<ListedFile[]> {
  const { signal } = context
  const source = formatHubAddress(address)
  const { base, glob, isGlob } = picomatch.scan(address.path, { unescape: true })
  // The name says what to try first, and no more: Spark calls a folder `train.parquet`.
  const named = !isGlob && formatByName(base) && (await snapshot.file(base, signal))
  const listing = named ? undefined : await snapshot.list(base, signal)
  if (!listing?.files.length) {
    const file = named || (!isGlob && base !== '' && (await snapshot.file(base, signal)))
    if (file) {
      const { size } = await stat(file)
      return givenFiles([base], source, options, context).map((path) => ({ path, size }))
    }
    throw listing?.offline
      ? hubError(address, `It is not in the cache, and ${listing.offline}.`, 'Run once online.')
      : notFound({ ...address, path: base })
  }

  const folder = formatHubAddress({ ...address, path: base })
  const prefix = base === '' ? '' : `${base}/`
  const listed = new Map(listing.files.map((file) => [file.path.slice(prefix.length), file]))
  const inside = [...listed.keys()].sort()
  const matches = isGlob
    ? picomatch(glob, { posix: true })
    : (path: string) => path === CARD_YAML || !/(^|\/)\./.test(path)
  const paths = inside.filter((path) => matches(path))
  if (isGlob && paths.length === 0) throw noMatch(source, folder, inside)
  const fetch = (path: string): Promise<string> => fetchFile(address, snapshot, prefix + path, signal)
  const kept = isGlob
    ? givenFiles(paths, source, options, context)
    : await dataFilesOf({ name: folder, paths, fetch }, options, context)
  if (isGlob) findMissingShards(kept, folder, context, (path) => matches(path))
  if (listing.offline && options.expect?.files === undefined)
    context.faults.addFile(FILE_FAULTS.unlisted, {
      location: { file: source },
      note: `${plural(kept.length, 'file')} in the cache, and ${listing.offline}`,
    })
  return kept.map((path) => listed.get(path)!)
}

function notFound(address: HubAddress): Error {
  const hint = address.type === 'models' ? ' The address of a dataset starts with hf://datasets/.' : ''
  return hubError(address, 'The Hub has no such file or folder.', `Check the name, the revision and the path.${hint}`)
}
