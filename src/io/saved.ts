import { readFile } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path/posix'
import { InputError } from '../core/errors.js'
import { is } from '../core/options.js'
import { quote } from '../core/quote.js'
import { isRecord } from '../core/values.js'
import { refuseLfsPointer } from './detect.js'
import { subsetOf, type Member } from './split-names.js'
import { tryParse } from './text/json-value.js'

/** A folder, here or on the Hub. */
export interface Folder {
  /** As messages show it. */
  name: string
  /** Every file below it, with forward slashes, sorted. */
  paths: string[]
  /** Where one of them is on this machine. */
  fetch(path: string): Promise<string>
}

/** The files that `save_to_disk` wrote anywhere in a folder, in their stated order, and the files that lie elsewhere. */
export async function findSaved(folder: Folder): Promise<{ saved: Member[]; others: string[] }> {
  const present = new Set(folder.paths)
  const require = (path: string, index: string): string => {
    if (present.has(path)) return path
    throw new InputError(`It needs ${quote(path)}, which is missing.`, {
      location: { file: `${folder.name}/${index}` },
      fix: 'Download or save the dataset again.',
    })
  }
  const saved: Member[] = []
  const roots: string[] = []
  const isSaved = (path: string): boolean => roots.some((root) => root === '.' || path.startsWith(`${root}/`))

  async function addDataset(index: string, split: string | undefined, above: string): Promise<void> {
    const state = await readIndex(folder, index)
    const files = state._data_files
    const names: unknown = Array.isArray(files) && files.map((file: unknown) => isRecord(file) && file.filename)
    if (!is.strings.accepts(names)) throw malformed(folder, index)
    split ??= typeof state._split === 'string' ? state._split : undefined
    const subset = subsetOf(above === '.' ? [] : above.split('/'))
    for (const name of names as string[])
      saved.push({ path: require(join(dirname(index), name), index), split, subset })
  }

  for (const index of folder.paths.filter((path) => basename(path) === 'dataset_dict.json')) {
    const { splits } = await readIndex(folder, index)
    if (!is.strings.accepts(splits)) throw malformed(folder, index)
    const root = dirname(index)
    for (const split of splits as string[])
      await addDataset(require(join(root, split, 'state.json'), index), split, root)
    roots.push(root)
  }
  const withArrow = new Set(folder.paths.filter((path) => /\.arrow$|(^|\/)dataset_info\.json$/.test(path)).map(dirname))
  for (const index of folder.paths.filter((path) => basename(path) === 'state.json')) {
    const root = dirname(index)
    if (isSaved(index) || !withArrow.has(root)) continue
    // Datasets that were saved side by side are told apart by their folders: `_split` is `train` for most.
    await addDataset(index, root === '.' ? undefined : basename(root), dirname(root))
    roots.push(root)
  }
  return { saved, others: folder.paths.filter((path) => !isSaved(path)) }
}

async function readIndex(folder: Folder, path: string): Promise<Record<string, unknown>> {
  const local = await folder.fetch(path)
  const text = await readFile(local, 'utf8').catch((error: unknown) => Promise.reject(malformed(folder, path, error)))
  refuseLfsPointer(`${folder.name}/${path}`, text)
  const value = tryParse(text)
  if (!isRecord(value)) throw malformed(folder, path)
  return value
}

function malformed(folder: Folder, path: string, cause?: unknown): InputError {
  return new InputError('This cannot be read as the file that save_to_disk writes under this name.', {
    location: { file: `${folder.name}/${path}` },
    fix: 'Save the dataset again, or name the data files with a pattern.',
    cause,
  })
}
