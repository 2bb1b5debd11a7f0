import { plural } from '../../core/numbers.js'
import { GROUP_RULES, type GroupOptions } from '../../data/groups.js'
import { rowsOf } from '../../data/rows.js'
import { TRIPLET_RULES, tripletPartsOf, type TripletColumns } from '../../data/triplets.js'
import { createFold, type Check } from '../check.js'
import { findColumnFault } from './column-order.js'
import { Scores } from './scores.js'
import { flagEmpty, RepeatedTexts } from './texts.js'

export interface SoundTripletsOptions extends TripletColumns, GroupOptions {}

export const toBeSoundTriplets: Check<[], SoundTripletsOptions> = {
  name: 'toBeSoundTriplets',
  subject: 'rows',
  options: { ...TRIPLET_RULES, ...GROUP_RULES },
  plan: ({ name, subject, options, context }) =>
    createFold({
      feed: tripletPartsOf(rowsOf(name, subject), options),
      start: () => ({
        repeats: new RepeatedTexts(context.twins),
        scores: new Scores(),
        files: new Set<string | undefined>(),
        counts: { positives: 0, negatives: 0 },
      }),
      add({ repeats, scores, files, counts }, entry, marks) {
        const { value, location } = entry
        counts.positives += value.positives.length
        counts.negatives += value.negatives.length
        flagEmpty(value, marks)
        repeats.add(entry, marks)
        scores.add(entry, marks)
        if (files.has(location.file)) return
        files.add(location.file)
        const found = findColumnFault(value)
        if (found) marks.flag(found.fault, () => ({ evidence: found.evidence }))
      },
      finish({ scores, counts }, read) {
        scores.finish(read)
        const found = read.faults.counts().reduce((sum, { tally }) => sum + tally.count, 0)
        return {
          expected: 'no positive among the negatives, no empty or repeated text, scores that fit, and columns in order',
          measured: `${plural(found, 'fault')} in ${plural(read.checked, 'row')}, with ${plural(counts.positives, 'positive')} and ${plural(counts.negatives, 'negative')}`,
          metrics: { rows: read.checked, ...counts },
        }
      },
    }),
}
