import type { FindingCode } from '../../core/codes.js'
import { figure, plural } from '../../core/numbers.js'
import type { Advice, Found } from '../../core/report.js'
import { Tally } from '../../core/tally.js'
import { Numbers } from '../common/tables.js'
import { isFew, isFewTokens } from './leeway.js'
import { spotsOf, type Epoch, type Spot } from './reading.js'
import { Phrases, portionOf, type Excess, type Portion } from './repacked.js'

/** How two readings of the same data differ. */
export interface Difference {
  /** What the first has beyond the second, and the second beyond the first. */
  excess: [Excess, Excess]
  /** Rows are cut at other places, so their content was compared. */
  isRepacked: boolean
  /** Whether the last batches of any of these epochs explain a portion. */
  isExplained: (portion: Portion, ...epochs: Epoch[]) => boolean
}

export const REPACKED =
  'Rows are cut or packed in another way, so their tokens and phrases were compared. That is finer where eosId or position_ids tell the documents apart.'

export function compare(one: Epoch, other: Epoch): Difference {
  const exact: Difference = {
    excess: [sequencesBeyond(one, other), sequencesBeyond(other, one)],
    isRepacked: false,
    isExplained: (portion, ...epochs) => epochs.some((epoch) => isFew(portion, epoch)),
  }
  const [{ absent: onlyInOne }, { absent: onlyInOther }] = exact.excess
  if (isFew(onlyInOne, other) && isFew(onlyInOther, one)) return exact
  const [ones, others] = Phrases.ofBoth(one, other)
  if (!ones.areIn(others, onlyInOne.spots) && !others.areIn(ones, onlyInOther.spots)) return exact
  return {
    excess: [ones.beyond(others), others.beyond(ones)],
    isRepacked: true,
    isExplained: ({ tokens }, ...epochs) => epochs.some((epoch) => isFewTokens(tokens, epoch)),
  }
}

function sequencesBeyond(one: Epoch, other: Epoch): Excess {
  const [there, used] = [new Numbers(), new Numbers()]
  for (const { sequences } of other) for (const number of sequences) there.set(number, there.get(number) + 1)
  const [absent, copies]: [Spot[], Spot[]] = [[], []]
  for (const spot of spotsOf(one)) {
    const number = spot[0].sequences[spot[1]]!
    used.set(number, used.get(number) + 1)
    if (there.get(number) === 0) absent.push(spot)
    else if (used.get(number) > there.get(number)) copies.push(spot)
  }
  return { absent: portionOf(absent), copies: portionOf(copies) }
}

/** `what` completes "3 sequences …". */
export function findingsOf(
  code: FindingCode,
  { spots, sequences, tokens }: Portion,
  { what, isRepacked, ...parts }: Advice & Pick<Partial<Found>, 'severity'> & { what: string; isRepacked?: boolean },
): Found[] {
  const tally = new Tally()
  for (const [reading, i] of spots) tally.add(reading.placeOf(i))
  if (tally.count === 0) tally.add({ note: 'in pieces too short to place' })
  const amount = isRepacked ? `${figure(tokens)} tokens or more` : plural(sequences, 'sequence')
  return tally.findings(code, { summary: `${amount} ${what}`, count: sequences, ...parts })
}
