import { existsSync } from 'node:fs'
import { basename } from 'node:path'
import { createContext } from '../core/context.js'
import { InputError, isInputError } from '../core/errors.js'
import { createHandle, feedOf, type Handle } from '../core/handle.js'
import { isRecord, kindOf as kindOfValue, once } from '../core/values.js'
import { shapeOf } from '../data/conversations/shapes.js'
import { dataset, type DatasetOptions } from '../data/dataset.js'
import { hasThirdClass, isUnpaired } from '../data/labels.js'
import { asPair } from '../data/pairs.js'
import { isSquad } from '../data/squad.js'
import { PICKLE_NAME } from '../io/arrays/detect.js'
import { namesOfPart, namesRead } from '../io/column-names.js'
import { cellOf, findColumn, type Row } from '../io/columns.js'
import { isHubAddress } from '../io/hub/address.js'
import { recognisedBy } from '../io/kinds.js'
import { toPath, type DataFile } from '../io/paths.js'
import { isBinaryShard, pickShards } from '../io/shards/list.js'
import { openSource, placeOf } from '../io/source.js'
import { placeByName } from '../io/split-names.js'
import type { Flags } from './arguments.js'
import { hasAnswerColumn, isBarePromptSet, isPromptRow, isTripletRow, isWholeOf, tellingColumns } from './recognise.js'
import { refuseBareHubName, refuseSettings } from './refusals.js'
import { KINDS, type Kind } from './usage.js'

/** Paths that hold one kind of data, and are read together. */
export interface DataSet {
  kind: Kind
  paths: string[]
  /** Which part of its folders, where `check` reads each split of them. */
  split?: string
  /** The first usual row. Empty for binary shards. */
  first: Row
}

/** The files of a larger folder are taken to be alike. */
const MOST_PROBED = 50
const ROWS_PROBED = 25
const ROWS_SEARCHED = 100_000
const CONTENT = namesOfPart('messages', 'prompt', 'answer', 'chosen', 'rejected')

export function readerOptions(flags: Flags): DatasetOptions {
  return {
    ...flags.pick('split', 'subset', 'format', 'encoding', 'delimiter', 'splitBy', 'field'),
    columns: flags.get('columns')?.split(','),
    quotes: flags.has('quotes') ? flags.oneOf('quotes', ['true', 'false']) === 'true' : undefined,
    headerLine: flags.count('headerLine'),
  }
}

export function textColumn(row: Row): string | undefined {
  return namesRead('asDocument').find((name) => findColumn(row, name) !== undefined)
}

/** Sorts paths into sets. Those of one kind and one split go together, as when a shell has expanded a glob. */
export async function identify(paths: string[], flags: Flags, { everySplit = false } = {}): Promise<DataSet[]> {
  const found: DataSet[] = []
  for (const path of paths) found.push(...(await (everySplit ? setsOfEverySplit : setsIn)(path, flags)))
  const sets = new Map<string, DataSet>()
  for (const each of found) {
    const whole = isBarePromptSet(each, flags) && found.find((other) => isWholeOf(other, each))
    const set = whole ? { ...each, kind: whole.kind, first: whole.first } : each
    const key = JSON.stringify([shape(set), splitOf(set)])
    if (sets.has(key)) sets.get(key)!.paths.push(...set.paths)
    else sets.set(key, set)
  }
  return [...sets.values()]
}

export function splitOf({ split, paths }: DataSet): string | undefined {
  return split ?? placeByName(paths)[0]!.split
}

async function setsOfEverySplit(path: string, flags: Flags): Promise<DataSet[]> {
  try {
    return await setsIn(path, flags)
  } catch (error) {
    if (!isInputError(error) || error.details.options?.[0] !== 'split' || !error.details.choices) throw error
    const sets: DataSet[] = []
    for (const split of error.details.choices)
      for (const set of await setsIn(path, flags.withSplit(split))) sets.push({ ...set, split })
    return sets
  }
}

export function filesOf(paths: string[], flags: Flags, pick?: typeof pickShards): Promise<DataFile[]> {
  return placeOf('init', paths.map(toPath), { ...flags.pick('split', 'subset'), pick }).list(createContext())
}

/** Equal for sets that one call can read. */
export function shape({ kind, first }: DataSet): string {
  if (kind === 'corpus' || kind === 'shards') return `${kind} ${textColumn(first)}`
  if (kind === 'prompts' || kind === 'triplets') return JSON.stringify([kind, tellingColumns(first)])
  // A first row may lack a column that others have, such as `tools`, and repeats between such files must be found.
  const read =
    kind === 'chat' || kind === 'preference' ? Object.keys(first).filter((name) => CONTENT.includes(name)) : []
  return JSON.stringify([kind, (read.length > 0 ? read : Object.keys(first)).sort()])
}

async function setsIn(path: string, flags: Flags): Promise<DataSet[]> {
  refuseBareHubName(path)
  const stated = flags.oneOf('as', KINDS)
  const binary: DataSet[] = [{ kind: 'shards', paths: [path], first: {} }]
  if (stated === 'shards' || (!existsSync(path) && existsSync(`${path}.idx`))) return binary
  const list = async (pick?: typeof pickShards): Promise<string[]> =>
    (await filesOf([path], flags, pick)).map(({ name }) => name)
  const isShard = (name: string): boolean => isBinaryShard(name) || PICKLE_NAME.test(name)
  if (!stated && (await list(pickShards)).some(isShard)) return binary
  const listData = once(list)
  if (!flags.has('format')) (await listData()).forEach(refuseSettings)

  const probe = async (source: string, options: DatasetOptions): Promise<DataSet | undefined> => {
    // SQuAD's one object is refused as a dataset, and read as questions.
    const rows = await unlessUnreadable(() =>
      firstOf(createHandle(openSource('init', source, { ...options, recognises: isSquad }))),
    )
    const first = isRecord(rows) && isSquad(rows) ? rows : await usualRowOf(dataset(source, options), flags)
    const set = first && { kind: stated ?? kindOf(first, flags), paths: [source], first }
    const answered = set && isBarePromptSet(set, flags) && (await firstAnswered(dataset(source, options)))
    return answered ? { kind: 'chat', paths: [source], first: answered } : set
  }
  const options = readerOptions(flags)
  const whole = await probe(path, options)
  if (!whole) throw new InputError('It holds no rows.', { location: { file: path } })
  if (whole.first.shards && basename(path) === 'index.json') return binary
  const files = isHubAddress(path) || options.split || options.subset ? [] : await listData()
  if (files.length < 2 || files.length > MOST_PROBED) return [whole]
  // A file that cannot be read stays in its folder's set, where the test will name it.
  const each: (DataSet | undefined)[] = []
  for (const file of files) each.push(await unlessUnreadable(() => probe(file, options)))
  // Files of no known kind are not tested apart: a stray or a headerless shard would pass as a set of its own.
  const isMixed =
    each.every((set) => set !== undefined && set.kind !== 'dataset') && each.some((set) => shape(set!) !== shape(whole))
  return isMixed ? (each as DataSet[]) : [whole]
}

/** Prompts without a ground truth may be a chat file whose first rows have lost their answers. */
function firstAnswered(data: Handle<Row>): Promise<Row | undefined> {
  return unlessUnreadable(() => firstOf(data.take(ROWS_SEARCHED).filter(hasAnswerColumn)))
}

async function firstOf<T>(handle: Handle<T>): Promise<T | undefined> {
  for await (const first of handle) return first
  return undefined
}

/** The first of the rows that are like most of their neighbours. An error's text in row one must not decide the checks. */
async function usualRowOf(data: Handle<Row>, flags: Flags): Promise<Row | undefined> {
  let rows: Row[] = []
  try {
    const context = { ...createContext(), flagsMisfits: true }
    for await (const chunk of feedOf(data.take(ROWS_PROBED))!.read(context))
      rows.push(...chunk.map(({ value }) => value as Row))
  } catch (error) {
    if (rows.length === 0 || !isInputError(error)) throw error
  }
  const classified = rows.filter(hasThirdClass)
  if (classified.length > 1 && rows.some(isUnpaired)) rows = classified
  const typesOf = (row: Row): string => JSON.stringify(Object.keys(row).map((name) => [name, kindOfValue(row[name])]))
  for (const traitOf of [(row: Row): string => kindOf(row, flags), typesOf]) {
    const alike = new Map<string, Row[]>()
    for (const row of rows) alike.set(traitOf(row), [...(alike.get(traitOf(row)) ?? []), row])
    rows = [...alike.values()].sort((a, b) => b.length - a.length)[0] ?? []
  }
  return rows[0]
}

export async function unlessUnreadable<T>(work: () => Promise<T>): Promise<T | undefined> {
  return work().catch((error: unknown) => (isInputError(error) ? undefined : Promise.reject(error)))
}

function kindOf(row: Row, flags: Flags): Kind {
  const cell = (name: string): unknown => cellOf(row, name)
  const has = (name: string): boolean => cell(name) !== undefined
  const reads = (read: () => unknown): boolean => recognisedBy(read)(row)
  if (flags.has('text')) return 'corpus'
  if (flags.has('groundTruth')) return 'prompts'
  if (flags.has('query') || flags.has('positive') || flags.has('negative')) return 'triplets'
  if (flags.has('chosen') || flags.has('rejected')) return 'preference'
  if (flags.has('question') || flags.has('context')) return 'qa'
  if (flags.has('messages')) return 'chat'
  if (has('chosen') || isUnpaired(row) || reads(() => asPair({ value: row, location: {} }))) return 'preference'
  if (!flags.has('answer') && isTripletRow(row)) return 'triplets'
  if (!flags.has('answer') && isPromptRow(row, flags.has('prompt') ? flags.get('prompt') : undefined)) return 'prompts'
  if (flags.has('prompt')) return 'chat'
  if (['input_ids', 'token_ids', 'tokens'].some((name) => typeof (cell(name) as unknown[] | null)?.[0] === 'number'))
    return 'shards'
  if (isSquad(row)) return 'qa'
  if (has('question') && (has('answers') || has('answer') || flags.has('answer'))) {
    // A question with one answer and no passage may be multiple choice, whose rows are no conversations.
    const hasPassage = namesRead('asPassage').some(has)
    return has('answers') || Array.isArray(cell('answer')) || hasPassage || flags.has('answer') ? 'qa' : 'dataset'
  }
  if (flags.has('answer') || reads(() => shapeOf(row, {}, {}, false))) return 'chat'
  return textColumn(row) ? 'corpus' : 'dataset'
}
