import { InputError } from '../../core/errors.js'
import { figure, plural } from '../../core/numbers.js'
import { finding, MAX_CASES, type Advice, type Case } from '../../core/report.js'
import { amountRead, type Reading } from './reading.js'
import { epochCheck } from './readings.js'

const ADVICE = {
  'starts its epoch again': {
    cause: "The loader's position is not saved, or not restored. Or the function ignores resumeAfter.",
    fix: 'Save its state_dict() with each checkpoint, and call load_state_dict before the first batch.',
  },
  'goes on at another batch': {
    cause:
      'The saved position counts batches that were only prefetched, or counts rows or optimizer steps for batches.',
    fix: "Save the number of batches that the trainer has had, as torchdata's StatefulDataLoader does.",
  },
  'ends at another batch': {
    cause: 'The length of the epoch is counted from the checkpoint, or what was skipped is taken off twice.',
    fix: 'Let the resumed epoch end where its data does.',
  },
  'gives other batches': {
    cause:
      "The state lacks the epoch, the seed, a shuffle buffer, a packer's remainder or each worker's place. Or the loader has no seed, and no two runs agree.",
    fix: 'Seed the loader, and save all that decides the next batch.',
  },
} satisfies Record<string, Advice>

type Mismatch = Case & { how: keyof typeof ADVICE }

/** In each epoch and on each rank, a resumed run gives the rest of the unbroken one. */
export const resumes = epochCheck(async (epochs, readings, context) => {
  const after = readings.settings.resumeAfter!
  const unbroken = epochs.flat()
  const short = unbroken.find(({ batchSizes }) => batchSizes.length <= after)
  if (short)
    throw new InputError(
      `There is nothing to resume: ${short.name} has ${plural(short.batchSizes.length, 'batch')}, and resumeAfter is ${figure(after)}.`,
      { fix: 'Give a smaller resumeAfter.' },
    )
  const resumed = await readings.epochs(context, after)
  const mismatches = resumed.flat().flatMap((reading, i) => mismatchOf(reading, unbroken[i]!, after) ?? [])
  const findings = [...new Set(mismatches.map(({ how }) => how))].map((how) => {
    const cases = mismatches.flatMap(({ how: own, ...each }) => (own === how ? each : []))
    return finding('resume-mismatch', {
      summary: `the loader ${how}, in ${figure(cases.length)} of ${plural(unbroken.length, 'resumed run')}`,
      cases: cases.slice(0, MAX_CASES),
      ...ADVICE[how],
    })
  })
  return {
    ...amountRead(resumed),
    expected: `the batches that follow the first ${figure(after)} of an unbroken run`,
    measured: `${figure(mismatches.length)} of ${plural(unbroken.length, 'resumed run')} with others`,
    metrics: { runs: unbroken.length, mismatches: mismatches.length },
    findings,
  }
})

function mismatchOf(resumed: Reading, unbroken: Reading, after: number): Mismatch | undefined {
  const [got, all] = [resumed.batches(), unbroken.batches()]
  const wanted = all.slice(after)
  const at = (how: Mismatch['how'], step: number, note: string): Mismatch => ({
    how,
    location: { batch: after + step },
    note: `${unbroken.name}: ${note}`,
  })
  const first = got.findIndex((batch, i) => i < wanted.length && batch !== wanted[i])
  if (first === -1) {
    if (got.length === wanted.length || (got.length > 0 && (resumed.isPart || unbroken.isPart))) return undefined
    const note = `${plural(got.length, 'batch')} came where ${figure(wanted.length)} were left`
    return at('ends at another batch', Math.min(got.length, wanted.length), note)
  }
  const from = all.indexOf(got[first]!)
  const note = from === -1 ? 'the unbroken run has no such batch' : `this is batch ${from} of the unbroken run`
  const goesOn = first === 0 && from !== -1 && got.slice(0, 3).every((batch, i) => batch === all[from + i])
  return at(
    !goesOn ? 'gives other batches' : from === 0 ? 'starts its epoch again' : 'goes on at another batch',
    first,
    note,
  )
}
