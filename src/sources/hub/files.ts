import picomatch from 'picomatch'
import { plural } from '../../core/numbers.js'
import { formatByName } from '../detect.js'
import { dataFilesAmong, noMatch, type DataFile, type Place } from '../paths.js'
import { formatHubAddress, parseHubAddress, type HubAddress } from './address.js'
import { hubError } from './errors.js'
import type { ListedFile } from './listing.js'
import { Snapshot } from './snapshot.js'
import { stat } from 'node:fs/promises'
import type { RunContext } from '../../core/context.js'

/** The files of `hf://datasets/owner/name@revision/glob`. Every read of one source sees the same commit. */
export function hubFiles(source: string): Place {
  const address = parseHubAddress(source)
  const description = formatHubAddress(address)
  let opened: Snapshot | undefined
  return {
    description,
    async list(context) {
      const snapshot = (opened ??= new Snapshot(address))
      const files = await findOnHub(address, snapshot, context)
      const { revision } = snapshot
      context.hubSources.set(description, revision)
      if (!revision.pinned)
        context.notes.add(`${description} can change. To keep what was read, write @${revision.commit} after its name.`)
      return files
        .sort((a, b) => (a.path < b.path ? -1 : 1))
        .map(({ path, size }): DataFile => ({
          name: formatHubAddress({ ...address, path }),
          size,
          version: revision.commit!,
          fetch: async (signal) =>
            (await snapshot.file(path, signal)) ?? Promise.reject(notFound({ ...address, path })),
        }))
    },
  }
}

async function findOnHub(
  address: HubAddress,
  snapshot: Snapshot,
  { signal, notes }: RunContext,
): Promise<ListedFile[]> {
  const { base, glob, isGlob } = picomatch.scan(address.path, { unescape: true })
  const listing = !isGlob && formatByName(base) ? undefined : await snapshot.list(base, signal)
  if (!listing?.files.length) {
    const file = !isGlob && base !== '' && (await snapshot.file(base, signal))
    if (file) return [{ path: base, size: (await stat(file)).size }]
    throw listing?.complete === false
      ? hubError(address, 'It is not in the cache, and the Hub cannot be asked.', 'Run once online.')
      : notFound({ ...address, path: base })
  }

  const folder = formatHubAddress({ ...address, path: base })
  const inside = listing.files.map(({ path }) => (base === '' ? path : path.slice(base.length + 1)))
  const matches = isGlob && picomatch(glob, { posix: true })
  const kept = new Set(
    matches
      ? inside.filter((path) => matches(path))
      : dataFilesAmong(
          inside.filter((path) => !/(^|\/)\./.test(path)),
          folder,
        ),
  )
  if (kept.size === 0) throw noMatch(formatHubAddress(address), folder, inside)
  if (!listing.complete)
    notes.add(
      `Offline, so only the ${plural(kept.size, 'cached file')} of ${folder} could be found. There may be more: state expect.files.`,
    )
  return listing.files.filter((_, i) => kept.has(inside[i]!))
}

function notFound(address: HubAddress): Error {
  const hint = address.type === 'models' ? ' The address of a dataset starts with hf://datasets/.' : ''
  return hubError(address, 'The Hub has no such file or folder.', `Check the name, the revision and the path.${hint}`)
}
