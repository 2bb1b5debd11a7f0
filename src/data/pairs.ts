import type { Entry } from '../core/entry.js'
import { InputError } from '../core/errors.js'
import { createHandle, type Handle } from '../core/handle.js'
import type { Location } from '../core/location.js'
import { checkOptions, is } from '../core/options.js'
import { quote } from '../core/quote.js'
import { isRecord, kindOf } from '../core/values.js'
import { namesOfPart, namesRead } from '../io/column-names.js'
import { asRow, findColumn, missingColumn, withPaths, type Row } from '../io/columns.js'
import { recognisedBy } from '../io/kinds.js'
import { openSource, type Source } from '../io/source.js'
import { isStructWithNull } from '../io/tables/values.js'
import { readCell } from '../io/text/cells.js'
import { SHAREGPT_ROLES } from './conversations/messages.js'
import { DATASET_RULES, type DatasetOptions } from './dataset.js'
import { withoutNullKeys, type Message, type PreferencePair } from './messages.js'
import { readEach } from './misfits.js'

export interface PairColumns {
  /** The column of the prompt. By default `prompt`, `question`, `instruction` or the like; without one it is implicit. */
  prompt?: string
  /** The column of the better answer. */
  chosen?: string
  /** The column of the worse answer. */
  rejected?: string
}

export interface PreferencePairsOptions extends DatasetOptions, PairColumns {}

const NAMES = { prompt: namesRead('asPairPrompt'), chosen: namesOfPart('chosen'), rejected: namesOfPart('rejected') }
const NAME_THE_COLUMNS = `Name the columns, as in preferencePairs(source, { prompt: 'query', chosen: 'good', rejected: 'bad' }).`

/** A prompt with a better and a worse answer, each as text or as messages. */
export function preferencePairs(source: Source<object>, options: PreferencePairsOptions = {}): Handle<PreferencePair> {
  checkOptions('preferencePairs', options, {
    prompt: is.string,
    chosen: is.string,
    rejected: is.string,
    ...DATASET_RULES,
  })
  const recognises = recognisedBy((value) => asPair({ value, location: {} }, options))
  const feed = openSource('preferencePairs', source, { ...options, recognises })
  return createHandle({
    ...feed,
    read: (context) =>
      readEach(feed.read({ ...context, columns: undefined }), context, (entry) => asPair(entry, options)),
  })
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
  const value = {
    ...Object.fromEntries(others),
    ...(promptKey === undefined ? { prompt: undefined } : readPrompt(row, promptKey, columns, location)),
    chosen: readTurns(row[chosen], chosen, location) ?? '',
    rejected: readTurns(row[rejected], rejected, location) ?? '',
  }
  return { value, location, row: entry.row ?? stored }
}

function readPrompt(
  row: Row,
  key: string,
  columns: PairColumns,
  location: Location,
): Pick<PreferencePair, 'prompt'> & Row {
  const cell = row[key]
  if (isRecord(cell) && 'messages' in cell) {
    const { messages, ...beside } = cell
    return { ...beside, prompt: readTurns(messages, key, location) }
  }
  const prompt = readTurns(cell, key, location)
  if (columns.prompt !== undefined) return { prompt }
  // Some sets keep a copy of the chosen conversation there, answer included.
  if (key === 'messages' && Array.isArray(prompt) && prompt.at(-1)?.role === 'assistant')
    return { messages: cell, prompt: undefined }
  const hasInput = key === 'instruction' && typeof prompt === 'string' && is.string.accepts(row.input)
  return { prompt: hasInput ? `${prompt}\n${row.input as string}` : prompt }
}

function readTurns(cell: unknown, column: string, location: Location): string | Message[] | undefined {
  const value = typeof cell === 'string' ? readCell(cell) : cell
  if (typeof value === 'string') return value
  // Pandas writes a missing cell as NaN.
  if (value == null || Number.isNaN(value)) return undefined
  const items: unknown[] = Array.isArray(value) ? value : [value]
  const odd = items.findIndex((item) => !isMessage(item))
  if (odd === -1) return (items as Row[]).map(toMessage)
  const held = Array.isArray(value) ? `at index ${odd} ${kindOf(items[odd])}` : kindOf(value)
  throw new InputError(`The column ${quote(column)} must hold text or messages, but holds ${held}.`, {
    location,
    fix: 'Write a string, or a list such as [{"role": "assistant", "content": "..."}].',
  })
}

function isMessage(item: unknown): boolean {
  if (!isRecord(item) || !['role', 'content', 'value', 'tool_calls'].some((key) => key in item)) return false
  const [role, content] = [item.role ?? item.from ?? '', item.content ?? item.value ?? '']
  return typeof role === 'string' && (typeof content === 'string' || Array.isArray(content))
}

/** A message with no role is the assistant's. */
function toMessage(stored: Row): Message {
  // Each column of a table fills its messages with nulls of its own, which would set equal messages apart.
  const item = isStructWithNull(stored) ? withoutNullKeys(stored) : stored
  if (typeof item.role === 'string' && !('value' in item)) return item as Message
  const { from, value, ...rest } = item
  const role = (item.role ?? from ?? 'assistant') as string
  return { ...rest, role: SHAREGPT_ROLES.get(role) ?? role, content: (item.content ?? value) as Message['content'] }
}

/** Text as the one message of a role. */
export function asMessages(turns: string | Message[] | undefined, role: string): Message[] {
  if (typeof turns !== 'string') return turns ?? []
  return turns === '' ? [] : [{ role, content: turns }]
}
