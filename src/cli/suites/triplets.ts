import { exampleOf } from '../../checks/triplets/identity.js'
import { createHandle, feedOf } from '../../core/handle.js'
import { dataset } from '../../data/dataset.js'
import { tripletPartsOf, tripletsOf } from '../../data/triplets.js'
import { readerOptions, type DataSet } from '../identify.js'
import { addPreset, openSet, type Job } from './shared.js'

export async function addTriplets(job: Job, set: DataSet): Promise<void> {
  const { flags } = job
  const columns = { ...flags.pick('query', 'positive'), negative: flags.get('negative')?.split(',') }
  const words = { heading: 'Triplets', noun: 'row', variable: 'triplets' }
  const sample = await openSet(job, set, words, dataset, readerOptions(flags))
  await addPreset(job, 'describeTriplets', `triplets of ${sample.title}`, {
    data: sample.code,
    ...columns,
    heldOut: await job.heldOut?.(set, flags),
  })
  const triplets = createHandle(tripletsOf(tripletPartsOf(feedOf(sample.handle)!, columns)))
  // A test set has other negatives for the same pair, or none.
  await job.contract(job, { ...sample, examples: triplets.map((each) => exampleOf({ ...each, negatives: [] })) })
}
