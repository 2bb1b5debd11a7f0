import type { Entry } from '../core/entry.js'
import { InputError, locateThrow } from '../core/errors.js'
import type { RowFault } from '../core/faults.js'
import { checkArgument, checkOptions, is, oneOf } from '../core/options.js'
import { copyData, isRecord, kindOf } from '../core/values.js'
import { requestOf } from '../tokenizers/encode.js'
import { Pieces } from '../tokenizers/pieces.js'
import type { Tokenizer } from '../tokenizers/tokenizer.js'
import { encodeRows } from './encode-rows.js'
import {
  createFormat,
  cutExample,
  SAID_BY_OTHERS,
  skippedExample,
  type Example,
  type FormattedRow,
  type Part,
  type PromptFormat,
} from './example.js'

/** A plain string is text that is not trained on. */
export type FormatPart =
  | string
  | (({ text: string } | { ids: readonly number[] }) & {
      /** `system`, `prompt`, `tool`, `context`, `answer` or `stop`; any other is markup. Default: `answer` if it is trained, else `prompt`. */
      name?: string
      /** Default: true for `answer` and `stop`. */
      train?: boolean
    })

export interface DefineFormatOptions {
  name?: string
  maxLength?: number
  /** Which end a row that is too long loses. Default: `right`. */
  truncate?: 'left' | 'right'
}

type Parts = readonly FormatPart[] | null

const SKIPPED: RowFault = {
  code: 'row-skipped',
  what: 'skipped by the format',
  cause: 'Its function returned null.',
  fix: "If that is intended, allow: ['row-skipped'].",
}
const NO_STOP: RowFault = {
  code: 'stop-token-not-trained',
  what: 'with no stop token after the last answer',
  cause: 'The format appends none, so the model never learns to stop.',
  fix: "End the parts with { ids: [tokenizer.special.eos], name: 'stop' }.",
}

/** A format of your own. Each part is encoded by itself, with no special tokens added. `null` skips a row. */
export function defineFormat<Row = Record<string, unknown>>(
  toParts: (row: Row, tokenizer: Tokenizer) => Parts | Promise<Parts>,
  options: DefineFormatOptions = {},
): PromptFormat {
  checkArgument('defineFormat', 'its first argument', toParts, is.function)
  checkOptions('defineFormat', options, { name: is.string, maxLength: is.countOrAll, truncate: oneOf('left', 'right') })
  const { name = 'defineFormat', maxLength = Infinity, truncate = 'right' } = options

  return createFormat(name, undefined, (tokenizer) => {
    const pieces = new Pieces(tokenizer)
    async function partsOfRow({ value, location }: Entry<unknown>): Promise<CheckedPart[] | null> {
      let parts: unknown
      try {
        parts = await toParts(copyData(value) as Row, tokenizer)
      } catch (error) {
        throw locateThrow(error, "The format's function", location)
      }
      const checked = Array.isArray(parts) ? parts.map(checkPart) : undefined
      if (parts === null || checked?.every((part) => part !== undefined))
        return (checked as CheckedPart[] | undefined) ?? null
      const what = checked
        ? `a part (number ${checked.indexOf(undefined)}) that is neither a string, { text } nor { ids }`
        : kindOf(parts)
      throw new InputError(`The format's function returned ${what}.`, {
        location,
        fix: 'Return an array of parts, or null to skip the row. Is a column missing?',
      })
    }
    return {
      tokenizer,
      maxLength,
      trainOn: 'assistant',
      async make(entries, context) {
        const rows: (CheckedPart[] | null)[] = []
        for (const entry of entries) rows.push(await partsOfRow(entry))
        const textsOf = (_: unknown, i: number): string[] => rows[i]?.map(({ text = '' }) => text) ?? []
        const encoded = await encodeRows(tokenizer, entries, textsOf, requestOf(context))
        await pieces.learn(encoded.flat(2))
        await pieces.learn(rows.flatMap((parts) => parts?.flatMap(({ ids = [] }) => ids) ?? []))
        return rows.map((parts, i): FormattedRow<Example> => {
          if (!parts) return { example: skippedExample(SKIPPED.cause), skip: { fault: SKIPPED } }
          const whole = assemble(parts, encoded[i]!, pieces)
          const from = truncate === 'left' ? Math.max(0, whole.ids.length - maxLength) : 0
          const stops =
            whole.parts.findLast((part) => part.name === 'answer' || (part.name === 'stop' && part.end > part.start))
              ?.name !== 'answer'
          return { example: cutExample(whole, from, from + maxLength), remarks: stops ? [] : [{ fault: NO_STOP }] }
        })
      },
    }
  })
}

interface CheckedPart {
  text?: string
  ids?: readonly number[]
  name?: string
  train?: boolean
}

function checkPart(part: unknown): CheckedPart | undefined {
  if (typeof part === 'string') return { text: part }
  if (!isRecord(part) || Object.keys(part).some((key) => !['text', 'ids', 'name', 'train'].includes(key)))
    return undefined
  const hasIds = Array.isArray(part.ids) && part.ids.every((id) => Number.isSafeInteger(id) && id >= 0)
  const isSound = part.text === undefined ? hasIds : typeof part.text === 'string' && part.ids === undefined
  return isSound ? part : undefined
}

const MEANINGFUL = [...SAID_BY_OTHERS, 'stop']

function assemble(checked: CheckedPart[], encoded: number[][], pieces: Pieces): Example {
  const example: Example = { ids: [], lossMask: [], text: '', parts: [] }
  // With no part called the answer, what is trained is the answer, whatever it is called.
  const namesAnswer = checked.some(({ name }) => name === 'answer')
  for (const [i, part] of checked.entries()) {
    const { text, ids = encoded[i]!, name: stated, train = stated === 'answer' || stated === 'stop' } = part
    const [start, end] = [example.ids.length, example.ids.length + ids.length]
    // Whitespace may follow a stop token, as in `<|im_end|>\n`.
    const last = ids.findLastIndex((id) => pieces.text([id]).trim() !== '')
    const endsInSpecial = last !== -1 && pieces.isSpecial(ids[last]!)
    const before = example.parts.at(-1)?.name
    const implied =
      last === -1 && before === 'stop'
        ? 'markup'
        : endsInSpecial && last === 0 && before === 'answer'
          ? 'stop'
          : train
            ? 'answer'
            : 'prompt'
    const name = stated === undefined || (train && !namesAnswer && !MEANINGFUL.includes(stated)) ? implied : stated
    const stop = start + last
    const parts: Part[] =
      name === 'answer' && endsInSpecial
        ? [
            { name, start, end: stop },
            { name: 'stop', start: stop, end: stop + 1 },
          ]
        : [{ name, start, end: name === 'stop' && endsInSpecial ? stop + 1 : end }]
    example.parts.push(...parts)
    example.text += text ?? pieces.text(ids)
    for (const id of ids) {
      example.ids.push(id)
      example.lossMask.push(train ? 1 : 0)
    }
  }
  return example
}
