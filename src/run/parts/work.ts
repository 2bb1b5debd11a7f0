// What a thread, a node or the test's own thread does with one part.
import { createContext, type RunContext } from '../../core/context.js'
import type { FaultCounts } from '../../core/faults.js'
import { NeedsWhole } from '../../core/part.js'
import type { PartFacts } from '../../io/ledger.js'
import { createPart } from '../../io/part.js'
import { describeFile, type Slice } from '../../io/paths.js'
import type { TokenizerRecipe } from '../../tokenizers/recipe.js'
import { partsOf, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { Together } from '../together.js'
import { pack } from './pack.js'
import { createMaker, type Plain } from './plan.js'

/** Plain JSON. */
export interface Work {
  plans: { plain: Plain; redact?: boolean }[]
  tokenizers: [number: number, recipe: TokenizerRecipe][]
  flagsMisfits?: boolean
  /** Left out where a plan names its file itself. */
  part?: { name: string; path: string; slice?: Slice; isAlone: boolean }
}

/** What a plan gives, and what its reading has found. */
export interface Done {
  value: unknown
  notes: Set<string>
  faults: FaultCounts
}

/** A packed `Done`, or why the source has to be read in order, or that the plan threw. */
export type Result = Uint8Array | { needsWhole: string } | { threw: true }

export interface Answer {
  results: Result[]
  facts: PartFacts
  /** A tokenizer whose fast engine differed from the reference engine, and what to tell the user. */
  distrusted?: [number: number, news: string]
}

/** The answer for plans of which nothing was read. */
export function sameForAll(plans: readonly unknown[], result: Result): Answer {
  return { results: plans.map(() => result), facts: { rows: 0, assumed: new Map() } }
}

/** The plans run together, so that the part is read once. `execution` says how many threads may help to encode. */
export async function doWork(
  { plans, part: given, flagsMisfits }: Work,
  tokenizers: ReadonlyMap<number, LoadedTokenizer>,
  signal?: AbortSignal,
  execution: RunContext['execution'] = { workers: 0 },
): Promise<Answer> {
  const file = given && (await describeFile(given.path, given.name).catch(() => undefined))
  const part = createPart(file ? [{ ...file, slice: given.slice }] : [], given?.isAlone ?? true)
  const [make, run] = [createMaker(tokenizers), new Together({ part: given && part, flagsMisfits, execution })]
  const running = plans.map(({ plain, redact }) =>
    run.add('A part', 0, createContext().progress, async (context): Promise<Result> => {
      if (given && !file) return { threw: true }
      const value = await (make(plain) as (context: RunContext) => Promise<unknown>)({ ...context, redact })
      return pack({ value, notes: context.notes, faults: context.faults.counts() } satisfies Done, redact)
    }),
  )
  const stop = (): void => run.stop(signal!.reason)
  signal?.throwIfAborted()
  signal?.addEventListener('abort', stop)
  await run.run().finally(() => signal?.removeEventListener('abort', stop))
  signal?.throwIfAborted()

  const failed = (error: unknown): Result =>
    error instanceof NeedsWhole ? { needsWhole: error.message } : { threw: true }
  const results = await Promise.all(running.map((each) => each.catch(failed)))
  const answer: Answer = { results, facts: { opening: part.opening, rows: part.rows, assumed: part.assumed } }
  for (const [number, tokenizer] of tokenizers) {
    const news = partsOf(tokenizer).engine.fast?.distrusted
    if (news) answer.distrusted = [number, news]
  }
  return answer
}
