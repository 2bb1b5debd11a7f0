import { documentSpans } from '../../batches/documents.js'
import { letTimersRun } from '../../core/context.js'
import { DOUBTFUL, LEAKED, RunVerdicts } from './run-verdicts.js'
import type { Scanned, TokenIndex, Whole } from './token-index.js'
import type { SideRow, TokenSide } from './token-side.js'

/** Tokens of the smaller side, `length` from the position `from`, which a row of the larger has at `at`. */
export interface TokenMatch {
  kind: 'whole' | 'run' | 'doubtful'
  from: number
  length: number
  row: SideRow
  at: number
}

export interface TokenSearch {
  index: TokenIndex
  smaller: TokenSide
  larger: TokenSide
  /** Whether the rows of the larger side are windows, which may go on from each other. */
  isCut: boolean
  /** Whether each row of the smaller side needs a match, or else each of the larger. */
  subjectIsSmaller: boolean
  signal: AbortSignal | undefined
  found: (match: TokenMatch) => void
}

type Witness = Pick<Scanned, 'runs'> & { row: SideRow }

/** Streams the larger side past the index. Runs are judged at the end, when it is known which are common. */
export async function findSharedTokens(search: TokenSearch): Promise<RunVerdicts> {
  const { index, smaller, larger, isCut, subjectIsSmaller, signal, found } = search
  const witnesses: Witness[] = []
  const reported = new Set<Whole>()
  let carried: number[] = []
  do {
    for (const row of larger.waiting.splice(0)) {
      await letTimersRun(signal)
      const { wholes, runs } = index.scan(row.ids, row.starts, carried)
      if (isCut) carried = carried.concat(row.ids).slice(-index.runs.length)
      else {
        for (const span of documentSpans({ start: 0, documents: row.starts, end: row.ids.length })) {
          const packed = index.findPacked(row.ids, span)
          if (packed) found({ kind: 'whole', ...packed, row })
        }
      }
      row.ids = []
      if (runs.length > 0) witnesses.push({ row, runs })
      for (const { whole, at } of wholes) {
        const starts = !subjectIsSmaller ? whole.starts.slice(0, 1) : reported.has(whole) ? [] : whole.starts
        reported.add(whole)
        for (const from of starts) found({ kind: 'whole', from, length: whole.length, row, at })
      }
    }
  } while (await larger.advance())

  const verdicts = new RunVerdicts(index, { smaller: smaller.documents, larger: larger.documents })
  for (const verdict of [LEAKED, DOUBTFUL]) await reportRuns(search, witnesses, verdicts, verdict)
  return verdicts
}

async function reportRuns(
  { index, subjectIsSmaller, signal, found }: TokenSearch,
  witnesses: Witness[],
  verdicts: RunVerdicts,
  verdict: number,
): Promise<void> {
  const { firstOf, length } = index.runs
  const kind = verdict === LEAKED ? 'run' : 'doubtful'
  // Linked lists: by its first position, the positions at which a run has this verdict, each plus one.
  const [heads, nexts] = [new Int32Array(firstOf.length), new Int32Array(firstOf.length)]
  for (let from = firstOf.length - 1; from >= 0; from--) {
    if (verdicts.at[from] !== verdict) continue
    nexts[from] = heads[firstOf[from]!]!
    heads[firstOf[from]!] = from + 1
  }
  for (const { row, runs } of witnesses) {
    await letTimersRun(signal)
    for (const run of runs) {
      for (let i = 0; i < run.count; i++) {
        for (let from = heads[run.from + i]! - 1; from !== -1; from = subjectIsSmaller ? nexts[from]! - 1 : -1) {
          const skipped = verdicts.startOfContent(from) - from
          const goesOn = from === run.from + i ? run.count - i - 1 : 0
          found({ kind, from: from + skipped, length: length + goesOn - skipped, row, at: run.at + i + skipped })
        }
        if (subjectIsSmaller) heads[run.from + i] = 0
      }
    }
  }
}
