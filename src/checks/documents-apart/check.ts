import { locate, showAround, type Batch, type Field } from '../../batches/batch.js'
import { batchesOf, traitsOf } from '../../batches/batches.js'
import { startsWithin } from '../../batches/documents.js'
import { EndFinder, startsAfterEos, type End, type Ending } from '../../batches/ends.js'
import { paddingOf } from '../../batches/padding.js'
import { isFromShards } from '../../batches/shards.js'
import { InputError, NotApplicable, UsageError } from '../../core/errors.js'
import type { RowFault } from '../../core/faults.js'
import { figure, plural } from '../../core/numbers.js'
import { is } from '../../core/options.js'
import type { Describe } from '../../core/tally.js'
import { optionalTokenizer } from '../../tokenizers/tokenizer.js'
import type { Check } from '../check.js'
import { foldBatches } from '../common/batches.js'
import { SPECIAL_ID_RULES, specialIds, type SpecialIdOptions } from '../common/options.js'
import { viewTokens } from '../views/view-tokens.js'
import { crossingLabel, disagreement, usableStatements, type BoundaryFault } from './boundaries.js'
import { BOUNDARY_FAULTS } from './faults.js'
import { lengthFaults } from './lengths.js'

/** The kinds of EOS that may be taken to end a document. */
const READINGS: Ending[][] = [[], ['document'], ['document', 'round'], ['document', 'round', 'turn']]
const MOST_OPENINGS = 1000

/** What an EOS ends is known only after the last batch, so the verdict on each reading is kept until then. */
interface Verdict {
  ends: Ending[]
  unmarked: RowFault
  faultyRows: number
  boundaries: number
}

class BoundaryCounts {
  readonly verdicts = READINGS.map((ends): Verdict => {
    return { ends, unmarked: { ...BOUNDARY_FAULTS.unmarked, variant: ends.join() }, faultyRows: 0, boundaries: 0 }
  })
  readonly names = new Set<string>()
  readonly openings = new Set<string>()
  isStated = false
  hasEos = false
  isPadded = false
  holdsSeveral = false
  startsInside = false
  statedDocuments = 0
  segments = 0
  divided = 0
}

export interface DocumentsApartOptions extends SpecialIdOptions {
  /** By default each EOS is judged by what follows it, because a chat's turns may end in EOS too. */
  eosEndsDocument?: boolean
}

export const toKeepDocumentsApart = documentsApartWhere('always')

/** A preset judges only batches that are packed: where a field says so (`stated`), or a row holds `several` rows of the source. */
export function documentsApartWhere(packed: 'always' | 'stated' | 'several'): Check<[], DocumentsApartOptions> {
  return {
    name: 'toKeepDocumentsApart',
    subject: 'batches',
    options: { eosEndsDocument: is.boolean, ...SPECIAL_ID_RULES },
    plan(call) {
      const { name, subject, options, context } = call
      const feed = batchesOf(name, subject)
      if (isFromShards(feed)) {
        throw new UsageError(
          `${name}: a shard stores no positions, so this cannot be told from it. Check the trainer's own batches, with pythonLoader().`,
        )
      }
      const tokenizer = optionalTokenizer(name, options) ?? traitsOf(feed).tokenizer
      const known = specialIds(name, feed, options)
      const [{ eosId }, { eosEndsDocument }] = [known, options]
      if (eosEndsDocument && eosId === undefined)
        throw new UsageError(`${name}: eosEndsDocument needs { eosId }, or a { tokenizer } that names EOS.`)
      const finder = new EndFinder(eosId, tokenizer)
      return foldBatches({
        feed,
        viewer: () => viewTokens(call, feed),
        start: () => new BoundaryCounts(),
        async add(seen, batch, { flag, pointAt }) {
          const statements = usableStatements(batch, context)
          for (const { field } of statements) seen.names.add(field.name)
          const padding = paddingOf(batch, known)
          const spans = padding.map((each) => each.text('without-eos'))
          const wrongLengths = lengthFaults(batch, spans)
          seen.isPadded ||= padding.some(({ isPadded }) => isPadded)
          seen.holdsSeveral ||= batch.madeOf?.some((row) => row.length > 1) === true
          for (const [row, [start, end]] of spans.entries()) {
            const marked = statements.flatMap(({ starts }) => [...starts[row]!])
            const stated = startsWithin(marked, start, end)
            seen.isStated ||=
              stated.length > 0 || statements.some(({ kind }) => kind === 'lengths' || kind === 'numbers')
            seen.hasEos ||= startsAfterEos(batch, row, start, eosId).length > 0
            seen.startsInside ||= end > start && (await finder.opensChat(batch, row, start)) === false
            for (const at of stated.slice(0, MOST_OPENINGS - seen.statedDocuments)) {
              seen.statedDocuments++
              seen.openings.add(`${batch.ids.rows[row]![at]} ${batch.ids.rows[row]![at + 1]}`)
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
              note ? ([BOUNDARY_FAULTS.lengths, [], note] as BoundaryFault) : disagreement(statements, row, stated),
              note ? undefined : crossingLabel(batch, statements, row, stated, eosId),
            ].filter((each) => each !== undefined)
            const mark = (each: BoundaryFault): void => {
              const [fault, positions] = each
              flag(fault, describe(batch, row, each), locate(batch, row, positions[0]))
              pointAt(fault, locate(batch, row), () => positions)
            }
            found.forEach(mark)
            for (const verdict of seen.verdicts) {
              const unmarked = inner.filter(({ ends }) => verdict.ends.includes(ends))
              verdict.boundaries += stated.length + unmarked.length
              if (found.length + unmarked.length > 0) verdict.faultyRows++
              if (unmarked.length > 0) mark([verdict.unmarked, unmarked.map(({ at }) => at)])
            }
          }
        },
        finish(seen, { rows, read, faults }) {
          if (packed !== 'always' && !seen.isStated && !eosEndsDocument && !(packed === 'several' && seen.holdsSeveral))
            throw new NotApplicable('No field of these batches marks where packed documents start.')
          if (!seen.isStated && (eosEndsDocument === false || !seen.hasEos)) {
            const why = eosId === undefined ? 'the EOS id is not known' : `EOS (id ${eosId}) ends none`
            throw new InputError(`There is nothing to check: in ${read}, no field marks a document, and ${why}.`, {
              fix: 'Give the token that ends a document, as { tokenizer } or { eosId }, and read enough batches to meet it.',
            })
          }
          const [none, all] = [seen.verdicts[0]!, seen.verdicts.at(-1)!]
          const chosen =
            eosEndsDocument === undefined ? likeliest(seen, tokenizer !== undefined) : eosEndsDocument ? all : none
          for (const verdict of seen.verdicts) if (verdict !== chosen) faults.withdraw(verdict.unmarked)
          const { faultyRows, boundaries, ends } = chosen
          const usesEos = boundaries > none.boundaries || (!seen.isStated && ends.length > 0)
          if (eosEndsDocument === undefined && all.boundaries > boundaries) {
            context.notes.add(
              `EOS stands inside a document ${plural(all.boundaries - boundaries, 'time')}, and was taken for the end of a turn. If it ends a document, set eosEndsDocument: true.`,
            )
          }
          // Windows of one stream, as TRL's `wrapped` packing makes, are meant to run across documents.
          // In pre-training, so is often the one label after each EOS.
          const isMeant = packed !== 'always' && seen.names.size === 0 && seen.startsInside && !eosEndsDocument
          return {
            expected: 'positions and lengths that restart at each document, and no label across its end',
            measured: `${figure(faultyRows)} of ${plural(rows, 'row')} with a fault, at ${plural(boundaries, 'document end')} inside rows (by ${[...seen.names, ...(usesEos ? ['EOS'] : [])].join(', ')})`,
            metrics: { rows, faultyRows, boundaries },
            findings: faults
              .findings()
              .map((found) =>
                isMeant || (packed === 'stated' && found.cause === BOUNDARY_FAULTS.label.cause)
                  ? { ...found, severity: 'warning' }
                  : found,
              ),
          }
        },
      })
    },
  }
}

function likeliest(seen: BoundaryCounts, hasTokenizer: boolean): Verdict {
  const [none, documents, rounds] = seen.verdicts as [Verdict, Verdict, Verdict]
  // A restart that is missed in nearly every stated document is none: its turns have markers that we do not know.
  if (seen.divided > 0.9 * seen.segments) return none
  // Without a tokenizer, chats that are trained on whole are known by the markup that they all start with.
  if (seen.isStated)
    return hasTokenizer || seen.openings.size > Math.max(2, seen.statedDocuments / 2) ? documents : none
  return seen.isPadded && !seen.startsInside ? documents : rounds
}

function describe(batch: Batch, row: number, [fault, [position], note]: BoundaryFault): Describe {
  return () => {
    if (position === undefined) return { note }
    const fields = [batch.ids, batch.positions, fault === BOUNDARY_FAULTS.label ? batch.labels : undefined]
    const shown = fields.filter((field): field is Field => field?.rows.length === batch.ids.rows.length)
    return {
      note,
      evidence: Object.fromEntries(shown.map(({ name, rows }) => [name, showAround(rows[row]!, position)])),
    }
  }
}
