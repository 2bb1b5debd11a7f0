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
import { ColumnTypes } from './column-types.js'
import { EmptyText, usualCells } from './empty-text.js'
import { visitRows, type Visit } from './subject.js'
import { CHARACTER_FAULTS, controlTokenFaults } from './text-faults.js'

export interface CleanTextColumns {
  /** The columns to check. Default: every string of a row, however deep. */
  by?: string | readonly string[]
  /** The columns that must not be empty. Default: those with a name such as `text`, `question` or `output`. */
  required?: readonly string[]
}

export async function checkCleanText(
  feed: Feed<unknown>,
  options: CleanTextColumns & { tokenizer: LoadedTokenizer | undefined },
  context: RunContext,
): Promise<CheckReport> {
  const { tokenizer } = options
  const by = options.by === undefined ? undefined : [options.by].flat()
  const controls = tokenizer ? await controlTokenFaults(tokenizer) : []
  const faults = [...CHARACTER_FAULTS, ...controls].map((fault) => ({ fault, tally: new Tally(), lastRow: -1 }))
  const [empty, types] = [new EmptyText(by, options.required), new ColumnTypes(context.redact ?? false)]
  const named = [...(by ?? []), ...(options.required ?? [])]
  const unseen = new Set(named)
  let first: Entry<unknown> | undefined
  let [row, strings, faultyRows] = [0, 0, 0]

  const columns = by && [...named, ...(context.groupBy === undefined ? [] : [context.groupBy])]
  const visit: Visit = (entry, blame, group) => {
    const { value, location } = entry
    first ??= entry
    row++
    for (const name of unseen) if (isRecord(value) && findColumn(value, name) !== undefined) unseen.delete(name)
    let [faulty, blank, filled] = [false, false, false]
    const looked = by && isRecord(value) ? pick(value, by) : value
    // A reader of conversations has made text of a number, which the trainer will not.
    types.add({
      value: entry.row && !by && isRecord(value) ? { ...usualCells(entry.row), ...value } : looked,
      location,
    })
    eachString(looked, [], (text, path) => {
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
    if (empty.add(entry, looked, blank && !filled, group)) {
      faulty = true
      blame('empty-text')
    }
    if (faulty) faultyRows++
  }
  const read = await visitRows(feed, { ...context, columns }, visit, (groups) => (faultyRows += empty.finish(groups)))

  const [lacking] = unseen
  if (lacking !== undefined)
    throw missingColumn(
      isRecord(first!.value) ? first!.value : {},
      lacking,
      first!.location,
      'No other row has it either. Check by and required.',
    )
  if (strings === 0 && empty.tally.count === 0)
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
      ...types.findings().filter(({ severity }) => severity === 'error'),
      ...empty.tally.findings('empty-text', {
        summary: `${plural(empty.tally.count, 'row')} with empty text`,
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

function eachString(value: unknown, path: PropertyKey[], visit: (text: string, path: PropertyKey[]) => void): void {
  if (typeof value === 'string') return visit(value, path)
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return
  for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    path.push(key)
    eachString(item, path, visit)
    path.pop()
  }
}
