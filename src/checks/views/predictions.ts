import type { Entry } from '../../core/entry.js'
import { figure, plural } from '../../core/numbers.js'
import { seededRandom } from '../../core/random.js'
import type { PredictionRow, PredictionsView } from '../../core/views.js'
import type { Prediction } from '../../data/predictions.js'
import { Least } from '../common/least.js'
import { noteOf, shorten, turnOf } from './text.js'

const BAND = 300
const MOST = 3 * BAND

interface SampledRow {
  row: PredictionRow
  index: number
  /** Its seeded random number. Those with the lowest are the sample. */
  lot: number
}

const byIndex = (a: SampledRow, b: SampledRow): number => a.index - b.index
const byScore = (a: SampledRow, b: SampledRow): number => a.row.score! - b.row.score! || byIndex(a, b)
const byLot = (a: SampledRow, b: SampledRow): number => a.lot - b.lot

/** The 300 worst, 300 from the middle and the 300 best; without scores, 900 at random. It never holds more than 1,800. */
export class PredictionSample {
  private readonly worst = new Least(BAND, byScore)
  private readonly best = new Least<SampledRow>(BAND, (a, b) => byScore(b, a))
  private readonly middle = new Least(BAND, byLot)
  private readonly unscored = new Least(MOST, byLot)
  private readonly random = seededRandom(0)
  private total = 0
  private scored = 0
  private predicted = 0

  add(entry: Entry<Prediction>): void {
    const drawn = { row: rowOf(entry), index: this.total++, lot: this.random() }
    if (drawn.row.prediction !== undefined) this.predicted++
    if (drawn.row.score === undefined) return void this.unscored.offer(drawn)
    this.scored++
    const better = this.worst.offer(drawn)
    const between = better && this.best.offer(better)
    if (between) this.middle.offer(between)
  }

  view(): PredictionsView {
    const { total, scored } = this
    const bands = (['worst', 'middle', 'best'] as const).flatMap((band) =>
      this[band].items.toSorted(byScore).map(({ row }) => (scored > MOST ? { ...row, band } : row)),
    )
    const others = this.unscored.items.slice(0, MOST - bands.length).sort(byIndex)
    const drawn = others.length < total - scored && `${figure(others.length)} of them were drawn at random`
    return {
      kind: 'predictions',
      title: 'Predictions',
      ...noteOf(
        this.predicted === 0 &&
          "There are no predictions: no row holds a model's answer. Name its column with the option prediction.",
        scored > MOST &&
          `Of ${plural(scored, 'scored row')}, these are the ${BAND} worst, ${BAND} drawn at random from the middle, and the ${BAND} best.`,
        scored < total &&
          `There is no score in ${plural(total - scored, 'row')}${drawn ? `, and ${others.length > 0 ? drawn : 'none of them is shown'}` : ''}.`,
      ),
      total,
      rows: [...bands, ...others.map(({ row }) => row)],
    }
  }
}

function rowOf({ value, location }: Entry<Prediction>): PredictionRow {
  const { input, score } = value
  const row: PredictionRow = { location, input: typeof input === 'string' ? shorten(input) : input.map(turnOf) }
  for (const key of ['target', 'prediction', 'explanation'] as const)
    if (value[key] !== undefined) row[key] = shorten(value[key])
  if (score !== undefined) row.score = score
  return row
}
