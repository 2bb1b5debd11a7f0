import { locate, showAround, type Batch, type Field } from '../../batches/batch.js'
import { EndFinder, isPadded, startsAfterEos, type End, type Ending } from '../../batches/ends.js'
import { contentSpan, type PaddingIds } from '../../batches/padding.js'
import type { RunContext } from '../../core/context.js'
import { InputError, UsageError } from '../../core/errors.js'
import type { Feed } from '../../core/feed.js'
import { figure, plural } from '../../core/numbers.js'
import { createReport, type Case, type CheckReport } from '../../core/report.js'
import { RowFaults } from '../../core/row-faults.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { crossingLabel, disagreement, usable, type Found } from './boundaries.js'
import { BOUNDARY_FAULTS } from './boundary-faults.js'
import { lengthFaults } from './lengths.js'
import { visitBatches } from './subject.js'

export interface ApartSettings extends PaddingIds {
  eosEndsDocument: boolean | undefined
  tokenizer: LoadedTokenizer | undefined
}

interface Verdict {
  ends: Ending[]
  faults: RowFaults
  faultyRows: number
  boundaries: number
}

const CHECK = 'toKeepDocumentsApart'
/** The kinds of EOS that may be taken to end a document. */
const READINGS: Ending[][] = [[], ['document'], ['document', 'round'], ['document', 'round', 'turn']]
const MOST_OPENINGS = 1000

export async function checkDocumentsApart(
  feed: Feed<unknown>,
  settings: ApartSettings,
  context: RunContext,
): Promise<CheckReport> {
  const { eosId, eosEndsDocument } = settings
  if (eosEndsDocument && eosId === undefined)
    throw new UsageError(`${CHECK}: eosEndsDocument needs { eosId }, or a { tokenizer } that names EOS.`)
  // What an EOS ends is known only after the last batch, so the verdict on each reading is kept until then.
  const verdicts = READINGS.map((ends) => ({ ends, faults: new RowFaults(), faultyRows: 0, boundaries: 0 }))
  const finder = new EndFinder(eosId, settings.tokenizer)
  const names = new Set<string>()
  const openings = new Set<string>()
  const seen = {
    isStated: false,
    hasEos: false,
    isPadded: false,
    startsInside: false,
    statedDocuments: 0,
    segments: 0,
    divided: 0,
  }

  const { summary, rows } = await visitBatches(feed, context, async (batch) => {
    const statements = usable(batch, context)
    for (const { field } of statements) names.add(field.name)
    const spans = batch.ids.rows.map((_, row) => contentSpan(batch, row, settings))
    const wrongLengths = lengthFaults(
      batch,
      spans.map(([, end]) => end),
    )
    seen.isPadded ||= isPadded(batch, spans)
    for (const [row, [start, end]] of spans.entries()) {
      const stated = [...new Set(statements.flatMap(({ starts }) => [...starts[row]!]))]
        .filter((at) => at > start && at < end)
        .sort((a, b) => a - b)
      seen.isStated ||= stated.length > 0 || statements.some(({ kind }) => kind === 'lengths' || kind === 'numbers')
      seen.hasEos ||= startsAfterEos(batch, row, start, eosId).length > 0
      seen.startsInside ||= end > start && (await finder.opensChat(batch, row, start)) === false
      for (const at of stated.slice(0, MOST_OPENINGS - seen.statedDocuments)) {
        seen.statedDocuments++
        openings.add(`${batch.ids.rows[row]![at]} ${batch.ids.rows[row]![at + 1]}`)
      }
      const inner: End[] = []
      for (const [i, from] of [start, ...stated].entries()) {
        const own = await finder.within(batch, row, from, stated[i] ?? end, stated.length > 0)
        inner.push(...own)
        if (stated.length === 0) continue
        seen.segments++
        if (own.some(({ ends }) => ends === 'document')) seen.divided++
      }

      const note = wrongLengths.get(row)
      const found = [
        note ? ([BOUNDARY_FAULTS.lengths, undefined, note] as Found) : disagreement(statements, row, stated),
        note ? undefined : crossingLabel(batch, statements, row, stated, eosId),
      ].filter((each) => each !== undefined)
      for (const verdict of verdicts) {
        const unmarked = inner.filter(({ ends }) => verdict.ends.includes(ends))
        const faults: Found[] = unmarked.length > 0 ? [...found, [BOUNDARY_FAULTS.unmarked, unmarked[0]!.at]] : found
        verdict.boundaries += stated.length + unmarked.length
        if (faults.length > 0) verdict.faultyRows++
        for (const each of faults) verdict.faults.add(each[0], () => describe(batch, row, each))
      }
    }
  })

  if (!seen.isStated && (eosEndsDocument === false || !seen.hasEos)) {
    const why = eosId === undefined ? 'the EOS id is not known' : `EOS (id ${eosId}) ends none`
    throw new InputError(`There is nothing to check: in ${summary.read}, no field marks a document, and ${why}.`, {
      fix: 'Give the token that ends a document, as { tokenizer } or { eosId }, and read enough batches to meet it.',
    })
  }
  const [none, documents, rounds, all] = verdicts as [Verdict, Verdict, Verdict, Verdict]
  function choose(): Verdict {
    if (eosEndsDocument !== undefined) return eosEndsDocument ? all : none
    // A restart that is missed in nearly every stated document is none: its turns have markers that we do not know.
    if (seen.divided > 0.9 * seen.segments) return none
    // Without a tokenizer, chats that are trained on whole are known by the markup that they all start with.
    if (seen.isStated)
      return settings.tokenizer || openings.size > Math.max(2, seen.statedDocuments / 2) ? documents : none
    return seen.isPadded && !seen.startsInside ? documents : rounds
  }
  const { faults, faultyRows, boundaries, ends } = choose()
  const usesEos = boundaries > none.boundaries || (!seen.isStated && ends.length > 0)
  if (eosEndsDocument === undefined && all.boundaries > boundaries) {
    context.notes.add(
      `EOS stands inside a document ${plural(all.boundaries - boundaries, 'time')}, and was taken for the end of a turn. If it ends a document, set eosEndsDocument: true.`,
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
