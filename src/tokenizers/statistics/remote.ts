import { resolve } from 'node:path'
import type { RunContext } from '../../core/context.js'
import type { Chunks } from '../../core/entry.js'
import { InputError, isInputError, UsageError } from '../../core/errors.js'
import type { Executor, Task } from '../../core/executor.js'
import { nothingToCheck, type Feed } from '../../core/feed.js'
import { recipeOf, type Recipe } from '../../core/recipe.js'
import { readDocuments, type CorpusOptions } from '../../data/corpus.js'
import { dropBlanks } from '../../data/text.js'
import { checkRows } from '../../io/expect-rows.js'
import { FILE_FAULTS } from '../../io/file-faults.js'
import { isHubAddress } from '../../io/hub/address.js'
import { describeFile } from '../../io/paths.js'
import { readFiles } from '../../io/read-files.js'
import { allAddedTokens } from '../added-tokens.js'
import { load, type TokenizerOptions } from '../load.js'
import { originOf } from '../origin.js'
import { partsOf, type LoadedTokenizer } from '../tokenizer.js'
import { Accumulator, type PartialStatistics, type Statistics } from './accumulator.js'
import { accumulate } from './pass.js'

export interface FileInput {
  tokenizer: { source: string; options: TokenizerOptions; identity: string }
  file: { name: string; path: string }
  options: CorpusOptions
  withoutBlanks: boolean | undefined
  withEdits: boolean
  groupBy: string | undefined
}

interface FileResult {
  /** Blank ones too. */
  rows: number
  partial: PartialStatistics
}

/** `runPass`, with each file as a task of an executor. */
export async function runPassOn(
  executor: Executor,
  tokenizer: LoadedTokenizer,
  feed: Feed<string>,
  withEdits: boolean,
  outer: RunContext,
): Promise<Statistics> {
  const { progress, signal, groupBy } = outer
  const { description, list, options, withoutBlanks } = recipeToSend(feed)
  const shared = { tokenizer: tokenizerToSend(tokenizer), options, withoutBlanks, withEdits, groupBy }
  const accumulator = new Accumulator(tokenizer, withEdits, groupBy)
  const context = { ...outer, notes: accumulator.notes, faults: accumulator.faults }
  Object.assign(progress, { done: 0, unit: 'document', share: 0 })

  const tasks: Task[] = []
  for (const each of await list(context)) {
    const file = { name: each.name, path: await each.fetch(signal) }
    tasks.push({
      kind: 'statistics',
      name: file.name,
      paths: [file.path],
      input: { ...shared, file } satisfies FileInput,
    })
  }
  let [files, rows, documents] = [0, 0, 0]
  for await (const result of executor.run(tasks, context) as AsyncIterable<FileResult>) {
    accumulator.merge(result.partial)
    rows += result.rows
    if (result.rows === 0 && tasks.length > 1)
      context.faults.addFile(FILE_FAULTS.empty, { location: { file: tasks[files]!.name } })
    for (const unit of result.partial.units) documents += unit.documents
    Object.assign(progress, { done: documents, share: ++files / tasks.length })
  }
  checkRows(description, rows, (options as CorpusOptions).expect?.rows)
  if (documents === 0) throw nothingToCheck(feed, 'document', context)
  return accumulator.finish(feed.description, signal)
}

/** One task of `runPassOn`, where it runs. `place` names that machine. */
export async function measureFile(input: FileInput, place: string, context: RunContext): Promise<FileResult> {
  const { file, options, groupBy } = input
  const files = [await describeFile(file.path, file.name)]
  let rows = 0
  async function* counted(inner: RunContext): Chunks<unknown> {
    // The file is read again if the fast engine is found at fault.
    rows = 0
    for await (const chunk of readFiles(files, options, inner)) {
      rows += chunk.length
      yield chunk
    }
  }
  const read = (inner: RunContext): Chunks<string> => {
    const documents = readDocuments({ read: counted }, options, inner)
    return input.withoutBlanks ? dropBlanks(documents) : documents
  }
  const tokenizer = await loadAgain(input.tokenizer, place)
  const accumulator = await accumulate(tokenizer, read, input.withEdits, { ...context, groupBy })
  return { rows, partial: accumulator.partial() }
}

/** Throws if other machines cannot read the feed. */
export function recipeToSend(feed: Feed<string>): Recipe {
  const recipe = recipeOf(feed) ?? "it is not a corpus of files, and the nodes read only files. Give corpus('path')"
  if (typeof recipe !== 'string') return recipe
  throw new UsageError(`The executor cannot read ${feed.description}: ${recipe}, or leave executor out.`)
}

function tokenizerToSend(tokenizer: LoadedTokenizer): FileInput['tokenizer'] {
  const { name, special, files } = partsOf(tokenizer)
  if (!files) {
    throw new UsageError(
      `The executor cannot run the tokenizer ${name}: it is an object, whose functions exist only in this process. Give its file to loadTokenizer, or leave executor out.`,
    )
  }
  const { source } = files.folder
  return {
    source: isHubAddress(source) ? source : resolve(source),
    options: { ...files.options, ...special, name, chatTemplate: undefined },
    identity: identityOf(tokenizer),
  }
}

function identityOf(tokenizer: LoadedTokenizer): string {
  const { vocabularySize, special, files } = partsOf(tokenizer)
  const roles = [special.bos, special.eos, special.pad, special.unk]
  return JSON.stringify([originOf(tokenizer).sha256, vocabularySize, roles, allAddedTokens(files!)])
}

async function loadAgain(
  { source, options, identity }: FileInput['tokenizer'],
  place: string,
): Promise<LoadedTokenizer> {
  const fix = `Every node needs the same files at ${source} as this machine has.`
  // A task has one CPU.
  const tokenizer = await load(source, { ...options, workers: 0 }).catch((error: unknown) => {
    if (!isInputError(error)) throw error
    const { safe, evidence } = error.split()
    throw new InputError(`The tokenizer cannot be loaded on ${place}. ${safe.split('\n')[0]}`, { evidence, fix })
  })
  if (identityOf(tokenizer) === identity) return tokenizer
  throw new InputError(`The tokenizer ${tokenizer.name} on ${place} is not the one that was loaded here.`, { fix })
}
