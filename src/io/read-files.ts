import { throughHooks, type RunContext } from '../core/context.js'
import './part.js'
import type { Chunks, Entry } from '../core/entry.js'
import { InputError, isInputError } from '../core/errors.js'
import { paced } from '../core/feed.js'
import { indexInSource } from '../core/location.js'
import { FILE_FAULTS } from './file-faults.js'
import { readFile, type FileOptions } from './file.js'
import { FileKinds, openingOf, type Recognises } from './kinds.js'
import type { DataFile } from './paths.js'
import { BrokenLines } from './text/broken-lines.js'

export interface ReadOptions extends FileOptions {
  recognises?: Recognises
  /** The files were named by a list, or by a pattern that lists names in braces. */
  isMixture?: boolean
}

/**
 * The rows of files, one after another. What is wrong with a file as a part of its source goes to `context.faults`.
 * Where only a part of the source is read, that is left to `SourceLedger`.
 */
export async function* readFiles(
  all: DataFile[],
  options: ReadOptions,
  context: RunContext,
  read = readFile,
): Chunks<unknown> {
  const { faults, progress, portion = 1, part } = context
  const files = portion < 1 ? spreadOver(all, portion) : all
  const total = files.reduce((sum, file) => sum + wantedOf(file, portion), 0)
  const [kinds, broken] = [part ? undefined : kindsFor(options), new BrokenLines()]
  const isAlone = part?.isAlone ?? all.length === 1
  const reading = context.rowHooks?.length ? { ...context, columns: undefined } : context
  const only = part?.only
  let [before, delivered] = [0, 0]
  let firstUnrecognised: Entry<unknown> | undefined
  try {
    for (const file of files) {
      let [bytes, isEmpty] = [0, true]
      const onRead = (sofar: number): void => {
        progress.share = Math.min(1, (before + (bytes = sofar)) / total)
        broken.readUpTo(before + sofar)
      }
      for await (const chunk of read(file, { ...options, isAlone, broken }, reading, onRead)) {
        const opening = isEmpty && !file.slice?.from && !only ? openingOf(chunk, options.recognises) : undefined
        isEmpty = false
        if (opening && part) part.opening = opening
        if (opening) kinds?.begin(opening)
        if (opening && !opening.isRecognised) {
          firstUnrecognised ??= chunk[0]
          break
        }
        delivered += chunk.length
        kinds?.count(chunk.length)
        const wanted = only ? chunk.filter(({ location }) => only.has(indexInSource(location)!)) : chunk
        const rows = throughHooks(context, wanted, file)
        if (rows.length > 0) yield* paced(rows, context)
        if (portion < 1 && !file.isRemote && bytes >= wantedOf(file, portion)) break
      }
      if (isEmpty && !isAlone && !part) faults.addFile(FILE_FAULTS.empty, { location: { file: file.name } })
      before += wantedOf(file, portion)
    }
  } catch (error) {
    if (!isInputError(error) || broken.count === 0) throw error
    throw broken.error({ isComplete: false })
  } finally {
    kinds?.report(faults)
  }
  if (broken.count > 0) throw broken.error({ isComplete: true })
  if (part) part.rows = delivered
  if (part || delivered > 0 || !firstUnrecognised) return
  // No file has rows of its kind, and the reader itself says best what they lack.
  yield [firstUnrecognised]
  throw new InputError('This row is of another kind than those that are read here.', {
    location: firstUnrecognised.location,
  })
}

export function kindsFor({ recognises, isMixture = false }: ReadOptions): FileKinds {
  return new FileKinds(recognises !== undefined, isMixture)
}

function wantedOf({ size, isRemote }: DataFile, portion: number): number {
  return isRemote ? size : size * portion
}

/** A file on the Hub comes only whole, so of those a share is taken, evenly spaced. */
export function spreadOver<File extends Pick<DataFile, 'isRemote'>>(files: File[], portion: number): File[] {
  return files.filter(({ isRemote }, i) => !isRemote || Math.floor(i * portion) > Math.floor((i - 1) * portion))
}
