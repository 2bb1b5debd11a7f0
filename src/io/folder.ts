import { basename } from 'node:path/posix'
import type { RunContext } from '../core/context.js'
import { InputError } from '../core/errors.js'
import { listSome } from '../core/quote.js'
import { filesOfCard } from './card-files.js'
import { readCard } from './card.js'
import { formatByName } from './detect.js'
import { findSaved, type Folder } from './saved.js'
import { findMissingShards } from './series.js'
import { placeByName } from './split-names.js'
import { chooseFiles, type SplitOptions } from './splits.js'

const NEVER_DATA =
  /(^|\/)(\.|__[^/]*\/|(_SUCCESS|_(common_)?metadata|(readme|licen[cs]e)(\.(md|txt|rst))?|(config|dataset_infos?)\.json)$)/i

export interface FolderOptions extends SplitOptions {
  /** A stated number of files vouches for a list that cannot be had whole. */
  expect?: { files?: number }
  /** For files that are not rows: which of a folder's to read. Those of `save_to_disk` are always read. */
  pick?: (paths: string[], folder: string, context: RunContext) => string[]
}

/** The files of a folder to read, in order. A file is never left out on a guess: where we cannot tell, we ask. */
export async function dataFilesOf(folder: Folder, options: FolderOptions, context: RunContext): Promise<string[]> {
  const location = { file: folder.name }
  const { saved, others } = await findSaved(folder)
  const loose = others.filter((path) => !NEVER_DATA.test(path))
  const picked = options.pick?.(loose, folder.name, context) ?? loose
  // A card is about rows, so it says nothing of binary shards.
  const card = saved.length === 0 && picked.some((path) => formatByName(path)) ? await readCard(folder) : undefined
  const members = [...saved, ...placeByName(picked)]
  if (members.length === 0) throw new InputError('This folder holds no data file.', { location })
  const files = card
    ? filesOfCard(card, picked, options, folder.name, context)
    : chooseFiles(members, options, saved.length > 0 ? 'saved' : 'folder', folder.name, context)
  if (!card) findMissingShards(files, folder.name, context)
  if (options.pick) return files
  const formats = new Set(files.flatMap((path) => formatByName(path)?.replace('jsonl', 'json') ?? []))
  if (formats.size > 1)
    context.notes.add(
      `${folder.name} mixes ${[...formats].join(' and ')} files. All were read, but load_dataset takes one format.`,
    )
  const unknownFiles = files.filter((path) => formatByName(path) === undefined).map((path) => basename(path))
  if (unknownFiles.length > 0 && unknownFiles.length < files.length) {
    throw new InputError(`Beside its data files, this folder holds ${listSome(unknownFiles, 4)}.`, {
      location,
      fix: `Say which files to read with a pattern, such as ${folder.name}/*.jsonl.`,
    })
  }
  return files
}

/** Files that the user named, one by one or with a glob: all of them, unless the options ask for a part. */
export function givenFiles(paths: string[], source: string, options: SplitOptions, context: RunContext): string[] {
  return chooseFiles(placeByName(paths), options, 'given', source, context)
}
