import { readBatch, type Batch } from '../../batches/batch.js'
import { batchesOf, traitsOf } from '../../batches/batches.js'
import { EndFinder } from '../../batches/ends.js'
import { paddingIdsOf, type PaddingIds } from '../../batches/padding.js'
import { createContext, letTimersRun, type RunContext } from '../../core/context.js'
import { InputError, isInputError, locateThrow } from '../../core/errors.js'
import type { Feed } from '../../core/feed.js'
import { figure, plural } from '../../core/numbers.js'
import type { Summary } from '../../core/report.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import type { Check } from '../check.js'
import type { Loader } from '../common/options.js'
import { countSequences, Numbering, Reading, type Epoch, type LoaderCall } from './reading.js'
import { sequencesOf } from './split.js'

export const PRESET = 'describeLoader'
const MOST_BATCHES = 100_000
const IF_ENDLESS = 'If the loader has no end, give one epoch of it, or a part with batches(loader).take(n)'

export interface LoaderSettings extends Partial<PaddingIds> {
  loader: (call: LoaderCall) => Loader | Promise<Loader>
  ranks: number
  epochs: number
  resumeAfter: number | undefined
  batches: number | undefined
  tokenizer: (() => Promise<LoadedTokenizer>) | undefined
}

/** Reads what the checks ask for, each once. They share a failure too, so that an endless loader is waited for once. */
export class Readings {
  private readonly numbering = new Numbering()
  private readonly known = new Map<string, Promise<Reading>>()

  constructor(readonly settings: LoaderSettings) {}

  /** One after the other, because the user's function may hand out the same sampler each time. */
  async epochs(context: RunContext, resumeAfter?: number): Promise<Epoch[]> {
    const { ranks, epochs } = this.settings
    const all: Epoch[] = []
    for (let epoch = 0; epoch < epochs; epoch++) {
      const shares: Reading[] = []
      for (let rank = 0; rank < ranks; rank++) shares.push(await this.of({ rank, ranks, epoch, resumeAfter }, context))
      if (resumeAfter === undefined && countSequences(shares) === 0)
        throw new InputError(`There is nothing to check: the loader gave no token in epoch ${epoch}.`, {
          fix: 'Check its source, and that each call makes a new iterator.',
        })
      all.push(shares)
    }
    return all
  }

  of(call: LoaderCall, context: RunContext): Promise<Reading> {
    const name = this.nameOf(call)
    if (!this.known.has(name)) this.known.set(name, this.read(call, context))
    return this.known.get(name)!
  }

  forget(): void {
    this.known.clear()
  }

  async open(call: LoaderCall): Promise<Loader> {
    try {
      return await this.settings.loader({ ...call })
    } catch (error) {
      throw locateThrow(error, `For ${this.nameOf(call)}, the loader function`)
    }
  }

  private nameOf({ rank, ranks, epoch, resumeAfter }: LoaderCall): string {
    const who = this.settings.ranks === 1 ? '' : ranks === 1 ? 'one rank alone, ' : `rank ${rank}, `
    return `${who}epoch ${epoch}${resumeAfter === undefined ? '' : `, resumed after ${plural(resumeAfter, 'batch')}`}`
  }

  private async read(call: LoaderCall, context: RunContext): Promise<Reading> {
    const name = this.nameOf(call)
    Object.assign(context.progress, { unit: 'batch', stage: name, doLess: IF_ENDLESS })
    const feed = batchesOf(`${PRESET}, for ${name}`, await this.open(call))
    const reading = new Reading(call, name, feed.isChosenPart === true)
    const tokenizer = (await this.settings.tokenizer?.()) ?? traitsOf(feed).tokenizer
    try {
      await this.fill(reading, feed, tokenizer, context)
    } catch (error) {
      if (!isInputError(error)) throw error
      const { more = [] } = error.details
      throw new InputError(error.problem, { ...error.details, more: [...more, `It was read for ${name}.`] })
    }
    return reading
  }

  private async fill(
    reading: Reading,
    feed: Feed<unknown>,
    tokenizer: LoadedTokenizer | undefined,
    context: RunContext,
  ): Promise<void> {
    const { batches = MOST_BATCHES, ranks } = this.settings
    const most = feed.inMemory || reading.isPart ? Infinity : (batches * ranks) / reading.call.ranks
    const known = paddingIdsOf(feed, this.settings, tokenizer)
    const finder = new EndFinder(known.eosId, tokenizer)
    let batch: Batch | undefined
    for await (const chunk of feed.read({ ...context, progress: createContext().progress })) {
      for (const entry of chunk) {
        const { length = 0, streams = 1 } = entry.loader ?? {}
        if (reading.batchSizes.length >= Math.max(most, length))
          throw new InputError(`The loader has not ended after ${plural(reading.batchSizes.length, 'batch')}.`, {
            fix: `${IF_ENDLESS}. If an epoch is longer, raise the option batches above ${figure(batches)}.`,
          })
        await letTimersRun(context.signal)
        batch = readBatch(entry, traitsOf(feed), batch)
        reading.streams = streams
        reading.add(batch, await sequencesOf(batch, known, finder), this.numbering)
        context.progress.done++
      }
    }
  }
}

/** A check of the epochs of a loader. It has no matcher, so its messages are headed by the preset's name. */
export function epochCheck(
  judge: (epochs: Epoch[], readings: Readings, context: RunContext) => Summary | Promise<Summary>,
): Check {
  return {
    name: PRESET,
    subject: '',
    options: {},
    async plan({ subject, context }) {
      const readings = subject as Readings
      if (context.isRetry) readings.forget()
      return judge(await readings.epochs(context), readings, context)
    },
  }
}
