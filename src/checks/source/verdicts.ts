// Goes through the source a last time, and gives each row its faults.
import type { RunContext } from '../../core/context.js'
import { Faults, type RowFault } from '../../core/faults.js'
import type { Feed } from '../../core/feed.js'
import { formatLocation } from '../../core/location.js'
import { figure, plural } from '../../core/numbers.js'
import { errorsFirst, finding, type Found, type Table } from '../../core/report.js'
import { withFirstLine } from '../common/findings.js'
import { Numbers } from '../common/tables.js'
import { caseOfLoss, inLeftover, plainCase, quoteAt, type RowCase } from './cases.js'
import { readAgain, type Examined } from './examine.js'
import { CHANGED, CUT, DROPPED, FOREIGN, MISSING, NONE_FOUND, ODDITIES, REPEATED } from './faults.js'
import type { Losses } from './losses.js'
import type { Example } from './parts.js'
import { Descriptions, patternOfRows, RowSet, type Division } from './patterns.js'
import type { SpelledPart } from './source-rows.js'
import type { Trace } from './trace.js'

const COLUMNS = {
  'row-missing': 'missing',
  'row-repeated': 'repeated',
  'row-cut': 'cut',
  'row-changed': 'changed',
  'part-dropped': 'part dropped',
}
const MOST_FILES_SHOWN = 20

export interface Verdicts {
  findings: Found[]
  tables: Table[]
  /** Rows with a fault, by its code. */
  counts: Record<string, number>
  faultyRows: number
}

/** The rows of the source that have a code, and the others: of the whole source, and of each file. */
class Divisions {
  readonly whole: Division = { faulty: new RowSet(), others: new RowSet() }
  readonly byFile = new Map<string, Division>()

  add(file: string, isFaulty: boolean, bytes: number): void {
    if (!this.byFile.has(file)) this.byFile.set(file, { faulty: new RowSet(), others: new RowSet() })
    for (const { faulty, others } of [this.whole, this.byFile.get(file)!])
      (isFaulty ? faulty : others).add(faulty.count + others.count, bytes)
  }
}

export async function judgeRows(
  trace: Trace,
  examined: Examined,
  losses: Losses,
  source: Feed<unknown>,
  context: RunContext,
): Promise<Verdicts> {
  const { matching } = trace
  const { index, leftovers } = matching
  const faults = new Faults([MISSING, NONE_FOUND, CUT, CHANGED, DROPPED.system, REPEATED])
  const descriptions = new Map<RowFault, Descriptions>()
  const divisions = new Map([...Object.keys(COLUMNS), 'any'].map((code) => [code, new Divisions()]))
  const [met, casesOf] = [new Numbers(), caseMaker(trace, examined, losses)]

  let hasFaults = losses.byExample.size + examined.remains.size + matching.oddities.size > 0
  for (let number = 1; number <= index.count && !hasFaults; number++) hasFaults = matching.lacks(number) < 0
  for await (const { location, examples } of hasFaults ? readAgain(source, matching, context) : []) {
    const cases = examples.flatMap((example) => {
      const number = index.numberOf(example)
      met.set(number, met.get(number) + 1)
      return casesOf(number, example, index.copies.get(number) - met.get(number))
    })
    for (const [i, { fault, describe, traits }] of cases.entries()) {
      if (cases.findIndex((each) => each.fault === fault) < i) continue
      faults.add(fault, location, describe)
      if (!descriptions.has(fault)) descriptions.set(fault, new Descriptions())
      descriptions.get(fault)!.add(...(traits ?? []))
    }
    const bytes = examples.flatMap(({ parts }) => parts).reduce((sum, part) => sum + part.bytes.length, 0)
    for (const [code, each] of examples.length > 0 ? divisions : [])
      each.add(
        location.file ?? '',
        cases.some(({ fault }) => code === 'any' || fault.code === code),
        bytes,
      )
  }
  for (const [leftover, location] of leftovers.placesOf((each) => examined.foreign.has(each)))
    faults.add(FOREIGN, location, () => ({
      evidence: { trainer: quoteAt(inLeftover(leftovers, leftover, examined.foreign.get(leftover)!)) },
    }))

  const findings = faults.counts().flatMap(({ fault, tally }) => {
    const own = new Faults()
    own.tallyOf(fault).merge(tally)
    const rows = divisions.get(fault.code)
    const ofRows =
      rows?.whole.faulty.count === tally.count && trace.reading !== 'part'
        ? patternOfRows(rows.whole, rows.byFile)
        : undefined
    const usual = descriptions.get(fault)?.usual
    const pattern = [fault === CUT && usual ? undefined : ofRows, usual].filter(Boolean).join('; ')
    return own
      .findings()
      .map((found) => (pattern ? { ...found, summary: `${found.summary}: ${pattern}` } : withFirstLine(found)))
  })
  const summary = `${plural(losses.unplacedBytes, 'byte')} of text that the trainer never gets, of rows that cannot be told apart`
  if (losses.unplacedBytes > 0) findings.push(finding('row-cut', { summary, cause: CUT.cause, fix: CUT.fix }))
  return {
    findings: errorsFirst(findings),
    tables: tableOfFiles(divisions),
    counts: Object.fromEntries(
      Object.entries(COLUMNS).map(([code, name]) => [name, divisions.get(code)!.whole.faulty.count]),
    ),
    faultyRows: divisions.get('any')!.whole.faulty.count,
  }
}

/** `later` is how many more copies of the example the source has. Of equal rows, the last ones are taken to be lost. */
function caseMaker(
  { matching, reading }: Trace,
  examined: Examined,
  losses: Losses,
): (number: number, example: Example<SpelledPart>, later: number) => RowCase[] {
  const { index, leftovers } = matching
  const where = (sequence: number): string => formatLocation(leftovers.sequences.get(sequence))
  const allLosses = [...losses.byExample.values()]
  const isNoneFound =
    index.count > 1 && allLosses.length === index.count && allLosses.every(([first]) => first!.kind === 'missing')
  return (number, example, later) => {
    const cases: RowCase[] = []
    let copies = 0
    const loss = losses.byExample.get(number)?.find((each) => later < (copies += each.copies))
    if (loss)
      cases.push(
        isNoneFound ? plainCase(NONE_FOUND, example) : caseOfLoss(loss, example, leftovers, losses.isLastDropped),
      )
    const odd = matching.oddities.get(number)
    if (odd && (later === 0 || odd.oddity === 'earlier reasoning'))
      cases.push(plainCase(ODDITIES[odd.oddity], example, `see ${where(odd.sequence)}`))
    if (later > 0 || examined.isRandom || examined.lostBytes === 0) return cases

    const seen = (reading === 'endless' ? matching.seenEarly : matching.seen).get(number)
    const inPieces = examined.remains.get(number)?.surplus
    if (seen - (examined.isSplit ? matching.seenInDoubt.get(number) : 0) > index.copies.get(number)) {
      const times = `${figure(seen / index.copies.get(number))} times`
      const note = `again at ${where(matching.surplusIn.get(number))}`
      cases.push({ ...plainCase(REPEATED, example, note), traits: reading === 'all' ? [`each comes ${times}`] : [] })
    } else if (inPieces)
      cases.push(plainCase(REPEATED, example, `again at ${formatLocation(leftovers.locationOf(inPieces))}`))
    return cases
  }
}

function tableOfFiles(divisions: Map<string, Divisions>): Table[] {
  const { byFile, whole } = divisions.get('any')!
  if (byFile.size < 2 || whole.faulty.count === 0) return []
  const files = [...byFile].sort(([, a], [, b]) => b.faulty.count - a.faulty.count).slice(0, MOST_FILES_SHOWN)
  const countsOf = (file: string): number[] =>
    Object.keys(COLUMNS).map((code) => divisions.get(code)!.byFile.get(file)!.faulty.count)
  return [
    {
      title:
        files.length < byFile.size
          ? `By file: the ${files.length} of ${figure(byFile.size)} with most faults`
          : 'By file',
      columns: ['file', 'rows', ...Object.values(COLUMNS)],
      rows: files.map(([file, { faulty, others }]) => [
        file,
        ...[faulty.count + others.count, ...countsOf(file)].map(figure),
      ]),
    },
  ]
}
