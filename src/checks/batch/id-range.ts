import { locate, showAround, type Batch, type Field } from '../../batches/batch.js'
import type { RunContext } from '../../core/context.js'
import type { Feed } from '../../core/feed.js'
import { figure, plural } from '../../core/numbers.js'
import { createReport, finding, Tally, type Case, type CheckReport, type Finding } from '../../core/report.js'
import { visitBatches } from './subject.js'

/** How many ids each narrow type can tell apart. */
const CAPACITY: Record<string, number> = {
  int8: 2 ** 7,
  uint8: 2 ** 8,
  int16: 2 ** 15,
  uint16: 2 ** 16,
  float16: 2 ** 11 + 1,
  bfloat16: 2 ** 8 + 1,
}

export async function checkIdRange(
  feed: Feed<unknown>,
  vocabularySize: number,
  context: RunContext,
): Promise<CheckReport> {
  const outside = new Tally()
  let narrow: Finding | undefined

  const { summary, rows } = await visitBatches(feed, context, (batch) => {
    const { ids, decoder } = batch
    const { labels } = decoder ?? batch
    narrow ??= tooNarrow(batch, ids, vocabularySize) ?? (labels && tooNarrow(batch, labels, vocabularySize))
    for (let row = 0; row < Math.max(ids.rows.length, labels?.rows.length ?? 0); row++) {
      const fault =
        firstOutside(batch, ids, row, vocabularySize, []) ??
        (decoder && !decoder.shiftsItself ? firstOutside(batch, decoder.ids, row, vocabularySize, []) : undefined) ??
        (labels && firstOutside(batch, labels, row, vocabularySize, batch.ignored))
      if (fault) outside.add(fault)
    }
  })

  return createReport({
    check: 'toHaveTokenIdsInRange',
    ...summary,
    expected: `ids and labels from 0 to ${figure(vocabularySize - 1)}`,
    measured: `${figure(outside.count)} of ${plural(rows, 'row')} with an id outside that`,
    metrics: { rows, faultyRows: outside.count, vocabularySize },
    findings: [
      ...outside.findings('id-out-of-range', {
        summary: `an id that the vocabulary lacks, in ${plural(outside.count, 'row')}`,
        cause:
          'The data was tokenized with another tokenizer, tokens were added since, or the ignore value got into the inputs.',
        fix: 'Tokenize again with this tokenizer. Copy the ids before masking them as labels. For another ignore value, set ignoreIndex in batches().',
      }),
      ...(narrow ? [narrow] : []),
    ],
  })
}

function firstOutside(
  batch: Batch,
  field: Field,
  row: number,
  size: number,
  ignored: readonly number[],
): (() => Case) | undefined {
  const values = field.rows[row] ?? []
  for (let i = 0; i < values.length; i++) {
    const id = values[i]!
    if ((id >= 0 && id < size && Number.isInteger(id)) || ignored.includes(id)) continue
    return () => ({
      location: locate(batch, row, i),
      note: `${whyNoId(id)}, in ${field.name}`,
      evidence: { [field.name]: showAround(values, i) },
    })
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
