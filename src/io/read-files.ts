import { throughHooks, type RunContext } from '../core/context.js'
import type { Chunks } from '../core/entry.js'
import { InputError, isInputError } from '../core/errors.js'
import { paced } from '../core/feed.js'
import { FILE_FAULTS } from './file-faults.js'
import { readFile, type FileOptions } from './file.js'
import { FileKinds, type Recognises } from './kinds.js'
import type { DataFile } from './paths.js'
import { BrokenLines } from './text/broken-lines.js'

export interface ReadOptions extends FileOptions {
  recognises?: Recognises
  /** The files were named by a list, or by a pattern that lists names in braces. */
  isMixture?: boolean
}

/** The rows of files, one after another. What is wrong with a file as a part of its source goes to `context.faults`. */
export async function* readFiles(
  all: DataFile[],
  options: ReadOptions,
  context: RunContext,
  read = readFile,
): Chunks<unknown> {
  const { faults, progress, portion = 1 } = context
  const files = portion < 1 ? spreadOver(all, portion) : all
  const total = files.reduce((sum, file) => sum + wantedOf(file, portion), 0)
  const [kinds, broken] = [new FileKinds(options.recognises, options.isMixture ?? false), new BrokenLines()]
  const isAlone = all.length === 1
  const reading = context.rowHooks?.length ? { ...context, columns: undefined } : context
  let [before, delivered] = [0, false]
  try {
    for (const file of files) {
      let [bytes, isEmpty] = [0, true]
      const onRead = (sofar: number): void => {
        progress.share = Math.min(1, (before + (bytes = sofar)) / total)
        broken.readUpTo(before + sofar)
      }
      for await (const chunk of read(file, { ...options, isAlone, broken }, reading, onRead)) {
        const isForeign = isEmpty && !kinds.begin(chunk)
        isEmpty = false
        if (isForeign) break
        delivered = true
        kinds.count(chunk.length)
        const rows = throughHooks(context, chunk, file)
        if (rows.length > 0) yield* paced(rows, context)
        if (portion < 1 && !file.isRemote && bytes >= wantedOf(file, portion)) break
      }
      if (isEmpty && !isAlone) faults.addFile(FILE_FAULTS.empty, { location: { file: file.name } })
      before += wantedOf(file, portion)
    }
  } catch (error) {
    if (!isInputError(error) || broken.count === 0) throw error
    throw broken.error({ isComplete: false })
  } finally {
    kinds.report(faults)
  }
  if (broken.count > 0) throw broken.error({ isComplete: true })
  // No file has rows of its kind, and the reader itself says best what they lack.
  const [first] = delivered ? [] : kinds.unrecognised
  if (!first) return
  yield [first]
  throw new InputError('This row is of another kind than those that are read here.', { location: first.location })
}

function wantedOf({ size, isRemote }: DataFile, portion: number): number {
  return isRemote ? size : size * portion
}

/** A file on the Hub comes only whole, so of those a share is taken, evenly spaced. */
export function spreadOver<File extends Pick<DataFile, 'isRemote'>>(files: File[], portion: number): File[] {
  return files.filter(({ isRemote }, i) => !isRemote || Math.floor(i * portion) > Math.floor((i - 1) * portion))
}
