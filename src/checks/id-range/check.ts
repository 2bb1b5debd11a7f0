import { locate, showAround, type Batch, type Field } from '../../batches/batch.js'
import { batchesOf, traitsOf } from '../../batches/batches.js'
import { paddingIdsOf } from '../../batches/padding.js'
import type { RowFault } from '../../core/faults.js'
import type { Place } from '../../core/location.js'
import { figure, plural } from '../../core/numbers.js'
import { finding, type Finding } from '../../core/report.js'
import type { Describe } from '../../core/tally.js'
import { optionalTokenizer } from '../../tokenizers/tokenizer.js'
import type { Check } from '../check.js'
import { foldBatches } from '../common/batches.js'
import { VOCABULARY_SIZE_RULES, vocabularySizeOf, type IdRangeOptions } from '../common/options.js'
import { IdSample, sampleSettings } from '../foreign-tokens/sample.js'
import { stretchesOfBatch } from '../foreign-tokens/stretches.js'
import { viewTokens } from '../views/view-tokens.js'

/** How many ids each narrow type can tell apart. */
const CAPACITY: Record<string, number> = {
  int8: 2 ** 7,
  uint8: 2 ** 8,
  int16: 2 ** 15,
  uint16: 2 ** 16,
  float16: 2 ** 11 + 1,
  bfloat16: 2 ** 8 + 1,
}

const OUTSIDE: RowFault = {
  code: 'id-out-of-range',
  before: 'an id that the vocabulary lacks, in',
  what: '',
  cause:
    'The data was tokenized with another tokenizer, tokens were added since, or the ignore value got into the inputs.',
  fix: 'Tokenize again with this tokenizer. Copy the ids before masking them as labels. For another ignore value, set ignoreIndex in batches().',
}

export const toHaveTokenIdsInRange: Check<[], IdRangeOptions> = {
  name: 'toHaveTokenIdsInRange',
  subject: 'batches',
  options: VOCABULARY_SIZE_RULES,
  async plan(call) {
    const feed = batchesOf(call.name, call.subject)
    const size = vocabularySizeOf(call.name, call.options)
    const tokenizer = optionalTokenizer(call.name, call.options)
    const known = paddingIdsOf(feed, {}, tokenizer)
    // `pack` made its ids itself, and never adds a BOS.
    const isPacked = traitsOf(feed).eosId !== undefined
    const sample = tokenizer && new IdSample(isPacked ? {} : await sampleSettings(tokenizer, known))
    return foldBatches({
      feed,
      viewer: () => viewTokens(call, feed),
      start: (): { narrow?: Finding[] } => ({}),
      add(state, batch, { flag, pointAt }) {
        sample?.add(stretchesOfBatch(batch, known))
        const { ids, decoder } = batch
        const { labels } = decoder ?? batch
        const narrow = state.narrow
          ? undefined
          : (tooNarrow(batch, ids, size) ?? (labels && tooNarrow(batch, labels, size)))
        if (narrow) state.narrow = [narrow]
        for (let row = 0; row < Math.max(ids.rows.length, labels?.rows.length ?? 0); row++) {
          const outside =
            firstOutside(batch, ids, row, size, []) ??
            (decoder && !decoder.shiftsItself ? firstOutside(batch, decoder.ids, row, size, []) : undefined) ??
            (labels && firstOutside(batch, labels, row, size, batch.ignored))
          if (!outside) continue
          flag(OUTSIDE, ...outside)
          pointAt(OUTSIDE, outside[1], () => [
            ...allOutside((decoder ?? batch).ids, row, size, []),
            ...(labels ? allOutside(labels, row, size, batch.ignored) : []),
          ])
        }
      },
      async finish({ narrow = [] }, { rows, faults }) {
        const faultyRows = faults.tallyOf(OUTSIDE).count
        const { findings = [], notes } = (await sample?.judge(tokenizer!, call.context.signal)) ?? {}
        return {
          expected: `ids and labels from 0 to ${figure(size - 1)}${sample ? ', as the tokenizer gives them' : ''}`,
          measured: `${figure(faultyRows)} of ${plural(rows, 'row')} with an id outside that`,
          metrics: { rows, faultyRows, vocabularySize: size },
          findings: [...faults.findings(), ...narrow, ...findings],
          ...(notes && { notes }),
        }
      },
    })
  },
}

function isOutside(id: number, size: number, ignored: readonly number[]): boolean {
  return !(id >= 0 && id < size && Number.isInteger(id)) && !ignored.includes(id)
}

function allOutside({ rows }: Field, row: number, size: number, ignored: readonly number[]): number[] {
  return Array.from(rows[row] ?? []).flatMap((id, i) => (isOutside(id, size, ignored) ? i : []))
}

function firstOutside(
  batch: Batch,
  field: Field,
  row: number,
  size: number,
  ignored: readonly number[],
): [Describe, Place] | undefined {
  const values = field.rows[row] ?? []
  for (let i = 0; i < values.length; i++) {
    const id = values[i]!
    if (!isOutside(id, size, ignored)) continue
    const note = `${whyNoId(id)}, in ${field.name}`
    return [() => ({ note, evidence: { [field.name]: showAround(values, i) } }), locate(batch, row, i)]
  }
  return undefined
}

export function whyNoId(value: number): string {
  return !Number.isInteger(value) ? 'not a whole number' : value < 0 ? 'negative' : 'past the last id'
}

/** The finding, if a dtype cannot hold every id of the vocabulary. */
export function tooNarrow(
  { location }: Pick<Batch, 'location'>,
  { name, dtype }: Pick<Field, 'name' | 'dtype'>,
  vocabularySize: number,
): Finding | undefined {
  const capacity = CAPACITY[dtype] ?? Infinity
  if (capacity >= vocabularySize) return undefined
  return finding('dtype-too-narrow', {
    summary: `${dtype} holds ${figure(capacity)} ids, and the vocabulary has ${figure(vocabularySize)}`,
    cases: [{ location, note: `${name} is ${dtype}` }],
    cause: 'Greater ids wrap around to smaller ones, which look valid.',
    fix: 'Tokenize again into int32 or wider. Casting what is stored does not bring the ids back.',
  })
}
