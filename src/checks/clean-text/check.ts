import { InputError } from '../../core/errors.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../../core/executor.js'
import { figure, plural } from '../../core/numbers.js'
import { either, is } from '../../core/options.js'
import { quote } from '../../core/quote.js'
import { formatPath } from '../../core/schema.js'
import type { Describe } from '../../core/tally.js'
import { characterAt } from '../../core/text.js'
import { isRecord } from '../../core/values.js'
import { firstReports, originOf } from '../../data/conversations/origin.js'
import { GROUP_RULES, type GroupOptions } from '../../data/groups.js'
import { mediaKindsOf } from '../../data/media.js'
import { showsNothing } from '../../data/messages.js'
import { rowsOf } from '../../data/rows.js'
import type { EncoderDecoder } from '../../tokenizers/engines/foreign.js'
import { optionalTokenizer } from '../../tokenizers/tokenizer.js'
import { addUp, createFold, type Check } from '../check.js'
import { ColumnTypes } from '../common/column-types.js'
import { NamedColumns, pickColumns } from '../common/named-columns.js'
import { withoutPlaceholders } from '../media/placeholders.js'
import { EmptyText, usualCells } from './empty-text.js'
import { CHARACTER_FAULTS, controlTokenFaults, EMPTY, noteOnControls } from './faults.js'

export interface CleanTextColumns {
  /** The columns to check. Default: every string of a row, however deep. */
  by?: string | readonly string[]
  /** The columns that must not be empty. Default: those with a name such as `text`, `question` or `output`. */
  required?: readonly string[]
}

export interface CleanTextOptions extends CleanTextColumns, GroupOptions, ExecutorOptions {
  /** Also look for text that spells its special tokens. */
  tokenizer?: EncoderDecoder
}

export const toHaveCleanText: Check<[], CleanTextOptions> = {
  name: 'toHaveCleanText',
  subject: 'rows',
  options: {
    tokenizer: is.checkedLater,
    by: either(is.string, is.strings),
    required: is.strings,
    ...GROUP_RULES,
    ...EXECUTOR_RULES,
  },
  async plan({ name, subject, options, context: { redact = false } }) {
    const tokenizer = optionalTokenizer(name, options)
    const feed = rowsOf(name, subject)
    const by = options.by === undefined ? undefined : [options.by].flat()
    const controls = tokenizer ? await controlTokenFaults(tokenizer) : []
    const sought = [...CHARACTER_FAULTS, ...controls]
    const named = [...(by ?? []), ...(options.required ?? [])]
    const isFirstReport = firstReports()
    return createFold({
      feed,
      columns: by && named,
      faults: [EMPTY, ...sought],
      start: () => ({
        empty: new EmptyText(by, options.required),
        types: new ColumnTypes(redact),
        columns: new NamedColumns(named),
        strings: 0,
      }),
      merge: addUp,
      add(state, entry, marks) {
        const { value, location, row } = entry
        state.columns.add(entry)
        const looked = by && isRecord(value) ? pickColumns(value, by) : value
        // A reader of conversations has made text of a number, which the trainer will not.
        state.types.add({ value: row && !by && isRecord(value) ? { ...usualCells(row), ...value } : looked, location })
        const media = controls.length > 0 && isRecord(value) ? mediaKindsOf({ ...row, ...value }) : []
        let [blank, filled] = [false, false]
        eachString(looked, [], (text, path, message) => {
          state.strings++
          if (showsNothing(text)) blank = true
          else filled = true
          for (const fault of sought) {
            const found = fault.find(controls.includes(fault) ? withoutPlaceholders(text, media) : text)
            if (!found || !isFirstReport(message, fault)) continue
            const describe: Describe = () => ({
              character: characterAt(text, found.index),
              note: path.length > 0 ? `in ${formatPath(path, { redact })}` : undefined,
              evidence: { text: quote(text, { around: found.index }), ...found.evidence },
            })
            marks.flag(fault, describe, message && originOf(message)!.location)
          }
        })
        state.empty.add(entry, looked, blank && !filled, marks)
      },
      finish({ empty, types, columns, strings }, read) {
        const { checked, faults } = read
        const faultyRows = read.faulty + empty.finish(read)
        columns.refuseUnseen('by and required')
        if (strings === 0 && !faults.has('empty-text'))
          throw new InputError(`There is nothing to check: the rows of ${feed.description} hold no text.`)
        return {
          expected: `no empty or damaged text${tokenizer ? `, and no special token of ${tokenizer.name}` : ''}`,
          measured: `${figure(faultyRows)} of ${plural(checked, 'row')} with a fault`,
          metrics: { rows: checked, faultyRows, strings },
          notes: noteOnControls(tokenizer, controls),
          findings: [...types.findings().filter(({ severity }) => severity === 'error'), ...faults.findings()],
        }
      },
    })
  },
}

/** `message` is the one that holds the text, if it is stored elsewhere than its conversation. */
function eachString(
  value: unknown,
  path: PropertyKey[],
  visit: (text: string, path: PropertyKey[], message: object | undefined) => void,
  message?: object,
): void {
  if (typeof value === 'string') return visit(value, path, message)
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return
  const holder = originOf(value) ? value : message
  for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    path.push(key)
    eachString(item, path, visit, holder)
    path.pop()
  }
}
