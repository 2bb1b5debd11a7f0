import type { RunContext } from '../core/context.js'
import type { Entry } from '../core/entry.js'
import { InputError } from '../core/errors.js'
import type { Feed } from '../core/feed.js'
import { createHandle, type Handle } from '../core/handle.js'
import { checkOptions, is } from '../core/options.js'
import { assume, needWhole } from '../core/part.js'
import { withRecipe } from '../core/recipe.js'
import { isRecord } from '../core/values.js'
import { namesOfPart, namesRead } from '../io/column-names.js'
import { asRow, findColumn, missingColumn, withPaths, type Row } from '../io/columns.js'
import { recognisedBy } from '../io/kinds.js'
import { openSource, type Source } from '../io/source.js'
import { DATASET_RULES, type DatasetOptions } from './dataset.js'
import { labelColumn, LabelReader } from './labels.js'
import type { Message, PreferencePair } from './messages.js'
import { readEach } from './misfits.js'
import { turnReader, type ReadTurns } from './pair-turns.js'
import { readAnswer, type LabelledAnswer } from './unpaired.js'

export interface PairColumns {
  /** The column of the prompt. By default `prompt`, `question`, `instruction` or the like; without one it is implicit. */
  prompt?: string
  /** The column of the better answer. */
  chosen?: string
  /** The column of the worse answer. */
  rejected?: string
}

export interface PreferencePairsOptions extends DatasetOptions, PairColumns {}

export type Preference = PreferencePair | LabelledAnswer

const NAMES = { prompt: namesRead('asPairPrompt'), chosen: namesOfPart('chosen'), rejected: namesOfPart('rejected') }
const NAME_THE_COLUMNS = `Name the columns, as in preferencePairs(source, { prompt: 'query', chosen: 'good', rejected: 'bad' }). A single answer needs a column label.`

/** A prompt with a better and a worse answer, each as text or as messages. Or rows of one answer, with a `label`. */
export function preferencePairs(source: Source<object>, options: PreferencePairsOptions = {}): Handle<PreferencePair> {
  checkOptions('preferencePairs', options, {
    prompt: is.string,
    chosen: is.string,
    rejected: is.string,
    ...DATASET_RULES,
  })
  const recognises = recognisedBy((value) => preferenceReader(options)({ value, location: {} }))
  const feed = openSource('preferencePairs', source, { ...options, recognises })
  const read: Feed<Preference>['read'] = (context) =>
    readEach(feed.read({ ...context, columns: undefined }), context, preferenceReader(options, context))
  const recipe = { step: 'preferencePairs', args: [feed.origin, options] }
  return createHandle(withRecipe(recipe, { ...feed, read })) as Handle<PreferencePair>
}

/** Reads the rows of one source, in order. The first tells whether they are pairs. */
export function preferenceReader(
  columns: PairColumns = {},
  context: Pick<RunContext, 'part'> = {},
): (entry: Entry<unknown>) => Entry<Preference> {
  const labels = new LabelReader()
  let areLabelled = (columns.chosen ?? columns.rejected) === undefined ? undefined : false
  return (entry) => {
    const { value: row, location } = asRow(entry)
    const isAnswer = areLabelled ?? (!hasSide(row) && labelColumn(row) !== undefined)
    if (areLabelled === undefined) {
      if (!isAnswer && !hasSide(row)) needWhole(context, 'a part starts with a row that is no pair and has no label')
      assume(context, 'whether they are pairs', isAnswer)
    }
    if (isAnswer && hasSide(row)) {
      throw new InputError('This row is a pair, but those before it are single answers with a label.', {
        location,
        fix: 'Make two rows of it, or keep the two kinds in files of their own.',
      })
    }
    const value = isAnswer
      ? {
          ...readAnswer({ value: withPaths(row, [columns.prompt]), location }, columns.prompt),
          label: labels.read(row, location),
        }
      : asPair(entry, columns).value
    areLabelled = isAnswer
    return { value, location, row: entry.row ?? row }
  }
}

function hasSide(row: Row): boolean {
  return [...NAMES.chosen, ...NAMES.rejected].some((name) => findColumn(row, name) !== undefined)
}

/** Reads a row of any known shape. A pair stays as it is. */
export function asPair(entry: Entry<unknown>, columns: PairColumns = {}): Entry<PreferencePair> {
  const { value: stored, location } = asRow(entry)
  const row = withPaths(stored, [columns.prompt, columns.chosen, columns.rejected])
  const keyOf = (field: keyof PairColumns): string | undefined => {
    const named = columns[field]
    for (const name of named === undefined ? NAMES[field] : [named]) {
      const key = findColumn(row, name)
      if (key !== undefined) return key
    }
    if (field === 'prompt' && named === undefined) return undefined
    throw missingColumn(row, named ?? field, location, NAME_THE_COLUMNS, 'prompt', 'chosen', 'rejected')
  }
  const [chosen, rejected, promptKey] = [keyOf('chosen')!, keyOf('rejected')!, keyOf('prompt')]
  const others = Object.entries(row).filter(([key]) => key !== chosen && key !== rejected && key !== promptKey)
  const read = turnReader([row[chosen], row[rejected], promptKey && row[promptKey]], location)
  const value = {
    ...Object.fromEntries(others),
    ...(promptKey === undefined ? { prompt: undefined } : readPrompt(row, promptKey, columns, read)),
    chosen: read(row[chosen], chosen) ?? '',
    rejected: read(row[rejected], rejected) ?? '',
  }
  return { value, location, row: entry.row ?? stored }
}

function readPrompt(
  row: Row,
  key: string,
  columns: PairColumns,
  read: ReadTurns,
): Pick<PreferencePair, 'prompt'> & Row {
  const cell = row[key]
  if (isRecord(cell) && 'messages' in cell) {
    const { messages, ...beside } = cell
    return { ...beside, prompt: read(messages, key) }
  }
  const prompt = read(cell, key)
  if (columns.prompt !== undefined) return { prompt }
  // Some sets keep a copy of the chosen conversation there, answer included.
  if (key === 'messages' && Array.isArray(prompt) && prompt.at(-1)?.role === 'assistant')
    return { messages: cell, prompt: undefined }
  const hasInput = key === 'instruction' && typeof prompt === 'string' && is.string.accepts(row.input)
  return { prompt: hasInput ? `${prompt}\n${row.input as string}` : prompt }
}

/** Text as the one message of a role. */
export function asMessages(turns: string | Message[] | undefined, role: string): Message[] {
  if (typeof turns !== 'string') return turns ?? []
  return turns === '' ? [] : [{ role, content: turns }]
}
