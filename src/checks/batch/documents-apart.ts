import { locate, showAround, type Batch, type Field } from '../../batches/batch.js'
import { contentSpan, type PaddingIds } from '../../batches/padding.js'
import type { RunContext } from '../../core/context.js'
import { InputError, UsageError } from '../../core/errors.js'
import type { Feed } from '../../core/feed.js'
import { figure, plural } from '../../core/numbers.js'
import { createReport, type Case, type CheckReport } from '../../core/report.js'
import { RowFaults } from '../../core/row-faults.js'
import { crossingLabel, disagreement, marks, startsAfterEos, usable, type Found } from './boundaries.js'
import { BOUNDARY_FAULTS } from './boundary-faults.js'
import { lengthFaults } from './lengths.js'
import { visitBatches } from './subject.js'

export interface ApartSettings extends PaddingIds {
  eosEndsDocument: boolean | undefined
}

const CHECK = 'toKeepDocumentsApart'

export async function checkDocumentsApart(
  feed: Feed<unknown>,
  settings: ApartSettings,
  context: RunContext,
): Promise<CheckReport> {
  const { eosId, eosEndsDocument } = settings
  if (eosEndsDocument && eosId === undefined)
    throw new UsageError(`${CHECK}: eosEndsDocument needs { eosId }, or a { tokenizer } that names EOS.`)
  // Whether EOS ends a document is known only after the last batch, so both verdicts are kept until then.
  const [byFields, byEos] = [0, 1].map(() => ({ faults: new RowFaults(), faultyRows: 0, boundaries: 0 }))
  const names = new Set<string>()
  let [isStated, hasEos] = [false, false]

  const { summary, rows } = await visitBatches(feed, context, (batch) => {
    const statements = usable(batch, context)
    for (const { field } of statements) names.add(field.name)
    const spans = batch.ids.rows.map((_, row) => contentSpan(batch, row, settings))
    const wrongLengths = lengthFaults(
      batch,
      spans.map(([, end]) => end),
    )
    spans.forEach(([start, end], row) => {
      const stated = [...new Set(statements.flatMap(({ starts }) => [...starts[row]!]))]
        .filter((at) => at > start && at < end)
        .sort((a, b) => a - b)
      const afterEos = startsAfterEos(batch, row, start, eosId)
      const unmarked = afterEos.filter(
        (at) => at < end && !statements.some((each) => marks(each, row, at, batch, eosId)),
      )
      isStated ||= stated.length > 0 || statements.some(({ kind }) => kind === 'lengths' || kind === 'numbers')
      hasEos ||= afterEos.length > 0

      const note = wrongLengths.get(row)
      const found = [
        note ? ([BOUNDARY_FAULTS.lengths, undefined, note] as Found) : disagreement(statements, row, stated),
        note ? undefined : crossingLabel(batch, statements, row, stated, eosId),
      ].filter((each) => each !== undefined)
      const leak: Found[] = unmarked.length > 0 ? [[BOUNDARY_FAULTS.unmarked, unmarked[0]]] : []
      for (const [verdict, faults, more] of [
        [byFields!, found, 0],
        [byEos!, [...found, ...leak], unmarked.length],
      ] as const) {
        verdict.boundaries += stated.length + more
        if (faults.length > 0) verdict.faultyRows++
        for (const each of faults) verdict.faults.add(each[0], () => describe(batch, row, each))
      }
    })
  })

  const usesEos = eosEndsDocument ?? !isStated
  if (!isStated && !(usesEos && hasEos)) {
    const why = eosId === undefined ? 'the EOS id is not known' : `EOS (id ${eosId}) ends none`
    throw new InputError(`There is nothing to check: in ${summary.read}, no field marks a document, and ${why}.`, {
      fix: 'Give the token that ends a document, as { tokenizer } or { eosId }, and read enough batches to meet it.',
    })
  }
  const { faults, faultyRows, boundaries } = (usesEos ? byEos : byFields)!
  const inner = byEos!.boundaries - byFields!.boundaries
  if (eosEndsDocument === undefined && isStated && inner > 0) {
    context.notes.add(
      `EOS stands inside a stated document ${plural(inner, 'time')}, and was taken for the end of a turn. If it ends a document, set eosEndsDocument: true.`,
    )
  }
  return createReport({
    check: CHECK,
    ...summary,
    expected: 'positions and lengths that restart at each document, and no label across its end',
    measured: `${figure(faultyRows)} of ${plural(rows, 'row')} with a fault, at ${plural(boundaries, 'document end')} inside rows (by ${[...names, ...(usesEos ? ['EOS'] : [])].join(', ')})`,
    metrics: { rows, faultyRows, boundaries },
    findings: faults.findings(),
  })
}

function describe(batch: Batch, row: number, [fault, position, note]: Found): Case {
  const location = locate(batch, row, position)
  if (position === undefined) return { location, note }
  const fields = [batch.ids, batch.positions, fault === BOUNDARY_FAULTS.label ? batch.labels : undefined]
  const shown = fields.filter((field): field is Field => field?.rows.length === batch.ids.rows.length)
  return {
    location,
    note,
    evidence: Object.fromEntries(shown.map(({ name, rows }) => [name, showAround(rows[row]!, position)])),
  }
}
