import { NotApplicable } from '../../core/errors.js'
import { figure, plural } from '../../core/numbers.js'
import { finding } from '../../core/report.js'
import { amountRead } from './reading.js'
import { epochCheck } from './readings.js'

/** All ranks take as many steps in each epoch. */
export const evenSteps = epochCheck((epochs) => {
  const steps = epochs.map((ranks) => ranks.map(({ batchSizes }) => batchSizes.length))
  const findings = steps.flatMap((counts, epoch) => {
    const [fewest, most] = [Math.min(...counts), Math.max(...counts)]
    if (fewest === most) return []
    const [shortest, longest] = [counts.indexOf(fewest), counts.indexOf(most)]
    return finding('uneven-ranks', {
      summary: `in epoch ${epoch}, rank ${longest} takes ${plural(most, 'step')} and rank ${shortest} takes ${figure(fewest)}`,
      cases: [
        { location: { batch: fewest }, note: `${epochs[epoch]![longest]!.name}, after rank ${shortest} has ended` },
      ],
      cause:
        'The data is split by files of unequal size, or filtered or packed after the split. The ranks that go on wait for the others until the run times out.',
      fix: "Filter and pack before the split, or stop all ranks at the shortest. If your trainer uses DDP's join(), set allow: ['uneven-ranks'].",
    })
  })
  if (findings.length === 0 && epochs.flat().some(({ isPart }) => isPart))
    throw new NotApplicable('Only a part of each epoch was read, so it is not known where each rank ends.')
  const [fewest, most] = [Math.min(...steps.flat()), Math.max(...steps.flat())]
  return {
    ...amountRead(epochs),
    expected: 'as many steps on every rank',
    measured: `${fewest === most ? '' : `${figure(fewest)} to `}${plural(most, 'step')} in an epoch`,
    metrics: { steps },
    findings,
  }
})
