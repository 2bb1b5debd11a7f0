import { statSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import type { RunContext } from '../../core/context.js'
import { dependOn } from '../../core/dependencies.js'
import { UsageError } from '../../core/errors.js'
import type { Location } from '../../core/location.js'
import { needWhole } from '../../core/part.js'
import type { MediaKind } from '../../data/media.js'
import { isHubAddress } from '../../io/hub/address.js'
import { tryParse } from '../../io/text/json-value.js'

/** Watch mode follows so many files that are there, and as many that are not. */
const MOST_WATCHED = 1000

/** Undefined where there is nothing, also for a path that no file can have. */
const statOf = (path: string): ReturnType<typeof statSync> =>
  tryParse(path, (each) => statSync(each, { throwIfNoEntry: false })) as ReturnType<typeof statSync>

/** Finds the files that rows name. */
export class MediaFiles {
  private readonly watched = { found: 0, lacking: 0 }

  constructor(
    caller: string,
    private readonly folder: string | undefined,
    private readonly context: RunContext,
  ) {
    if (folder !== undefined && !statOf(folder)?.isDirectory())
      throw new UsageError(`${caller}: mediaFolder is ${folder}, which is not a folder.`)
  }

  /** The files of a dataset on the Hub are not on this machine, unless the user says where. */
  canFind({ file }: Location): boolean {
    return this.folder !== undefined || file === undefined || !isHubAddress(file)
  }

  /** What is wrong with a file, if anything. The first place that has it counts. */
  problemOf(named: string, kind: MediaKind, { file }: Location): string | undefined {
    needWhole(this.context, 'its rows name media files, which may change without them')
    const path = named.startsWith('file://') ? ((tryParse(named.slice(7), decodeURI) as string) ?? named) : named
    const beside = file === undefined ? '.' : dirname(file)
    const folders =
      this.folder === undefined
        ? [beside, join(beside, `${kind}s`), join(beside, kind), join(beside, '..'), '.']
        : [this.folder]
    for (const folder of folders) {
      const place = resolve(folder, path)
      const found = statOf(place)
      // A video may be a folder of frames.
      if (!found || (found.isDirectory() && kind !== 'video')) continue
      if (this.watched.found++ < MOST_WATCHED) dependOn(place)
      return found.isFile() && Number(found.size) === 0 ? 'is an empty file' : undefined
    }
    if (this.watched.lacking++ < MOST_WATCHED) dependOn(resolve(folders[0]!, path))
    return 'is not found'
  }
}
