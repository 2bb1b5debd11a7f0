import { batchesOf } from '../../batches/batches.js'
import { paddingIdsOf } from '../../batches/padding.js'
import { createContext } from '../../core/context.js'
import { figure, plural } from '../../core/numbers.js'
import { is, oneOf } from '../../core/options.js'
import { hasMethod } from '../../core/values.js'
import { formatOf } from '../../formats/tokenize.js'
import { optionalTokenizer } from '../../tokenizers/tokenizer.js'
import { createFold, type Check } from '../check.js'
import { SPECIAL_ID_RULES, type SpecialIdOptions } from '../common/options.js'
import { refuseNothing, sequenceReader, type ExampleOrBatch } from '../common/sequences.js'
import { viewTokens } from '../views/view-tokens.js'
import { AnyOrder } from './any-order.js'
import { arePaired, hasMask, readItems, Unpacker } from './examples.js'
import { InOrder } from './in-order.js'
import type { Matching, Reference } from './matching.js'

export interface MatchExamplesOptions extends SpecialIdOptions {
  /** With `any`, each example must come as often as in the reference, wherever that is. Default: `same`. */
  order?: 'same' | 'any'
}

export const toMatchExamples: Check<[reference: unknown], MatchExamplesOptions> = {
  name: 'toMatchExamples',
  subject: 'batches',
  parameters: { reference: is.checkedLater },
  options: { order: oneOf('same', 'any'), ...SPECIAL_ID_RULES },
  async plan({ name, subject, options, context }, given) {
    const [feed, theirFeed] = [batchesOf(name, subject), batchesOf(name, given)]
    const format = (await formatOf(theirFeed)) ?? (await formatOf(feed))
    const tokenizer = optionalTokenizer(name, options) ?? format?.tokenizer
    const known = { ...paddingIdsOf(feed, options, tokenizer), tokenizer }
    const itemOf = sequenceReader(feed, known)
    const theirItems = readItems(theirFeed, known, { ...context, progress: createContext().progress })
    const isAnyOrder = options.order === 'any'
    let begun: { matching: Matching; unpacker: Unpacker } | undefined

    async function begin(own?: ExampleOrBatch): Promise<NonNullable<typeof begun>> {
      const theirs = (await theirItems.next()).value || undefined
      const firsts = [own, theirs].filter((item) => item !== undefined)
      const paired = arePaired(firsts)
      const unpacker = (): Unpacker => new Unpacker(paired, context.notes)
      const reference: Reference = {
        examples: unpacker().all(theirItems, theirs),
        readAgain: hasMethod(given, 'next')
          ? undefined
          : () => unpacker().all(readItems(theirFeed, known, createContext(context.signal))),
        paired,
        withMasks: firsts.every(hasMask),
        tokenizer,
      }
      const matching = isAnyOrder ? await AnyOrder.of(reference) : new InOrder(reference)
      return { matching, unpacker: unpacker() }
    }

    return createFold({
      feed,
      unit: 'item',
      viewer: () => viewTokens({ name, options: known, context }, feed),
      close: () => theirItems.return(undefined),
      start: () => undefined,
      async add(_, entry, marks) {
        const item = itemOf(entry)
        if (item.rows.length === 0) return
        const { matching, unpacker } = (begun ??= await begin(item))
        for (const example of unpacker.take(item)) await matching.add(example, marks)
      },
      async finish(_, read) {
        const { faults, pointAt } = read
        const { matching, unpacker } = begun ?? (await begin())
        for (const example of unpacker.rest())
          await matching.add(example, {
            flag: (fault, describe, place) => faults.add(fault, place!, describe),
            pointAt,
          })
        const { noun, compared, unmatched } = await matching.finish(read)
        refuseNothing(compared, feed, context)
        const findings = faults.findings(noun)
        const differing = findings.reduce((sum, { count }) => sum + count, 0)
        return {
          checked: compared,
          read: `${plural(compared, noun)} from ${feed.description}, against ${theirFeed.description}`,
          expected: `the ids and masks of the reference, in ${isAnyOrder ? 'any' : 'its'} order, less padding`,
          measured: `${figure(differing)} of ${plural(compared, noun)} differ${unmatched > 0 ? `, ${figure(unmatched)} of them by being on one side only` : ''}`,
          metrics: { sequences: compared, differing, unmatched },
          findings,
        }
      },
    })
  },
}
