// The columns in which a pair says how good its sides are.
import type { Row } from '../io/columns.js'

/** Which side some columns favour: the chosen if `lead` is above 0. */
export interface Verdict {
  columns: string[]
  lead: number
}

const SIDE = /(?:^|_)(chosen|rejected)(?:_|$)/
/** A score for one aspect, such as verbosity, may well favour the rejected side. */
const MEASURE = /^(?:(?:avg|average|mean|overall|final|total|rm|reward)_)?(?:score|rating|reward|(rank|ranking))s?$/
/** With a decimal comma too, unless that may stand before thousands. */
const DECIMAL = /^\s*[-+]?(?:\d+\.?\d*|\d+,(?!\d{3}\b)\d+|\.\d+)(?:e[-+]?\d+)?\s*$/i

/** Of `score_chosen` and `score_rejected`, `chosen-rating`, `chosenRank` and the like, and of `margin`. */
export function verdictsOf(pair: Row): Verdict[] {
  const measures = new Map<string, { chosen?: string; rejected?: string }>()
  const verdicts: Verdict[] = []
  for (const column of Object.keys(pair)) {
    if (Number.isNaN(numberIn(pair[column]))) continue
    const name = column
      .trim()
      .replace(/[-. ]|(?<=[a-z])(?=[A-Z])/g, '_')
      .toLowerCase()
    if (name === 'margin') verdicts.push({ columns: [column], lead: numberIn(pair[column]) })
    const [side, measure] = [SIDE.exec(name)?.[1], name.replace(SIDE, '')]
    if (side && MEASURE.test(measure)) measures.set(measure, { ...measures.get(measure), [side]: column })
  }
  for (const [measure, { chosen, rejected }] of measures) {
    if (chosen === undefined || rejected === undefined) continue
    const lead = numberIn(pair[chosen]) - numberIn(pair[rejected])
    verdicts.push({ columns: [chosen, rejected], lead: MEASURE.exec(measure)![1] ? -lead : lead })
  }
  return verdicts
}

export function numberIn(cell: unknown): number {
  if (typeof cell === 'string') return cell.length < 40 && DECIMAL.test(cell) ? Number(cell.replace(',', '.')) : NaN
  return typeof cell === 'number' || typeof cell === 'bigint' ? Number(cell) : NaN
}
