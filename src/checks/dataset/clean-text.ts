import type { RunContext } from '../../core/context.js'
import { InputError } from '../../core/errors.js'
import type { Entry, Feed } from '../../core/feed.js'
import { figure, plural } from '../../core/numbers.js'
import { quote } from '../../core/quote.js'
import { createReport, Tally, type CheckReport } from '../../core/report.js'
import { formatPath } from '../../core/schema.js'
import { characterAt } from '../../core/text.js'
import { isRecord } from '../../core/values.js'
import { showsNothing } from '../../prompts/rows.js'
import { findColumn, missingColumn, type Row } from '../../sources/columns.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { visitRows } from './subject.js'
import { CHARACTER_FAULTS, controlTokenFaults } from './text-faults.js'

export interface CleanTextColumns {
  /** The columns to check. Default: every string of a row, however deep. */
  by?: string | readonly string[]
  /** The columns that must not be empty. Default: those with a name such as `text`, `question` or `output`. */
  required?: readonly string[]
}

/** Not `input`, `system`, `title` or `context`, which sound datasets leave empty. */
const USUALLY_REQUIRED = [
  'text',
  'content',
  'question',
  'answer',
  'prompt',
  'completion',
  'instruction',
  'output',
  'response',
  'chosen',
  'rejected',
]

export async function checkCleanText(
  feed: Feed<unknown>,
  options: CleanTextColumns & { tokenizer: LoadedTokenizer | undefined },
  context: RunContext,
): Promise<CheckReport> {
  const { tokenizer } = options
  const by = options.by === undefined ? undefined : [options.by].flat()
  const controls = tokenizer ? await controlTokenFaults(tokenizer) : []
  const faults = [...CHARACTER_FAULTS, ...controls].map((fault) => ({ fault, tally: new Tally(), lastRow: -1 }))
  const empty = new Tally()
  const named = [...(by ?? []), ...(options.required ?? [])]
  const unseen = new Set(named)
  const stated = options.required ?? (by?.length === 1 ? by : undefined)
  const needed = stated ?? USUALLY_REQUIRED.filter((name) => by?.some((each) => each.toLowerCase() === name) ?? true)
  let first: Entry<unknown> | undefined
  let [row, strings, faultyRows] = [0, 0, 0]

  const columns = by && [...named, ...(context.groupBy === undefined ? [] : [context.groupBy])]
  const read = await visitRows(feed, { ...context, columns }, (entry, blame) => {
    const { value, location } = entry
    first ??= entry
    row++
    for (const name of unseen) if (isRecord(value) && findColumn(value, name) !== undefined) unseen.delete(name)
    let [faulty, blank, filled] = [false, false, false]
    eachString(by && isRecord(value) ? pick(value, by) : value, [], (text, path) => {
      strings++
      if (showsNothing(text)) blank = true
      else filled = true
      for (const each of faults) {
        const found = each.lastRow === row ? undefined : each.fault.find(text)
        if (!found) continue
        each.lastRow = row
        faulty = true
        blame(each.fault.code)
        each.tally.add(() => ({
          location: { ...location, character: characterAt(text, found.index) },
          ...(path.length > 0 && { note: `in ${formatPath(path, { redact: context.redact })}` }),
          evidence: { text: quote(text, { around: found.index }), ...found.evidence },
        }))
      }
    })
    const emptyColumn = isRecord(value)
      ? (needed.find((name) =>
          stated ? lacks(value, name, options.required !== undefined) : isEmpty(value, name, first!.value),
        ) ?? emptyTurn(by ? pick(value, by) : value))
      : undefined
    if (emptyColumn !== undefined || (blank && !filled && options.required === undefined)) {
      faulty = true
      blame('empty-text')
      empty.add(() => ({ location, ...(emptyColumn !== undefined && { note: `in ${emptyColumn}` }) }))
    }
    if (faulty) faultyRows++
  })

  const [lacking] = unseen
  if (lacking !== undefined)
    throw missingColumn(
      isRecord(first!.value) ? first!.value : {},
      lacking,
      first!.location,
      'No other row has it either. Check by and required.',
    )
  if (strings === 0 && empty.count === 0)
    throw new InputError(`There is nothing to check: the rows of ${feed.description} hold no text.`)
  return createReport({
    check: 'toHaveCleanText',
    ...read,
    expected: `no empty or damaged text${tokenizer ? `, and no special token of ${tokenizer.name}` : ''}`,
    measured: `${figure(faultyRows)} of ${plural(read.checked, 'row')} with a fault`,
    metrics: { rows: read.checked, faultyRows, strings },
    notes:
      tokenizer && controls.length === 0
        ? [`${tokenizer.name} has no special token that text encodes to, so none was looked for.`]
        : [],
    findings: [
      ...empty.findings('empty-text', {
        summary: `${plural(empty.count, 'row')} with empty text`,
        cause: 'An extraction or a cleaning step left nothing, or the row was never filled in.',
        fix: 'Drop these rows. If the column may be empty, list the others in required.',
      }),
      ...faults.flatMap(({ fault: { code, severity, what, cause, fix }, tally }) =>
        tally
          .findings(code, { summary: `${plural(tally.count, 'row')} with ${what}`, cause, fix })
          .map((found) => ({ ...found, severity: severity ?? found.severity })),
      ),
    ].sort((a, b) => a.severity.localeCompare(b.severity)),
  })
}

function pick(row: Row, names: string[]): Row {
  return Object.fromEntries(names.flatMap((name) => findColumn(row, name) ?? []).map((key) => [key, row[key]]))
}

function isEmptyValue(value: unknown): boolean {
  return value === null || Number.isNaN(value) || (typeof value === 'string' && showsNothing(value))
}

/** For a column that the user named. An empty list counts only where the column is `required`. */
function lacks(row: Row, name: string, required: boolean): boolean {
  const value = row[findColumn(row, name) ?? name]
  return value === undefined || isEmptyValue(value) || (required && Array.isArray(value) && value.length === 0)
}

/** For a column of a usual name. Only `text` is empty where it is missing, and only if the first row has it. */
function isEmpty(row: Row, name: string, first: unknown): boolean {
  const key = [name, name[0]!.toUpperCase() + name.slice(1), name.toUpperCase()].find((each) => row[each] !== undefined)
  return key === undefined ? name === 'text' && isRecord(first) && 'text' in first : isEmptyValue(row[key])
}

/** Where a user or an assistant says nothing, and calls no tool. */
function emptyTurn({ messages }: Row): string | undefined {
  const isSilent = (turn: unknown): boolean =>
    isRecord(turn) &&
    (turn.role === 'user' || turn.role === 'assistant') &&
    typeof turn.content === 'string' &&
    showsNothing(turn.content) &&
    [turn.tool_calls || []].flat().length === 0 &&
    !turn.function_call
  const index = Array.isArray(messages) ? messages.findIndex(isSilent) : -1
  return index === -1 ? undefined : `messages[${index}].content`
}

function eachString(value: unknown, path: PropertyKey[], visit: (text: string, path: PropertyKey[]) => void): void {
  if (typeof value === 'string') return visit(value, path)
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return
  for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    path.push(key)
    eachString(item, path, visit)
    path.pop()
  }
}
