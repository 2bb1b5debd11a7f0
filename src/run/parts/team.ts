import type { ExecutorOptions } from '../../core/executor.js'
import type { PartFacts } from '../../io/ledger.js'
import type { DataFile } from '../../io/paths.js'
import type { RowFiles } from '../../io/source.js'
import type { TokenizerRecipe } from '../../tokenizers/recipe.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import type { Listing } from './listing.js'
import type { Plan } from './plan.js'
import type { Answer, Result, Work } from './work.js'

/** One check's plan. */
export interface Member {
  plan: Plan
  recipes: Map<number, TokenizerRecipe>
  redact: boolean | undefined
  /** Only with a cache. */
  key?: string
  /** It wants no more results. */
  hasLeft?: boolean
}

/** The plans that read one source together, each part once for all of them. */
export interface Team extends Omit<ExecutorOptions, 'cache'> {
  source: RowFiles
  listing: Listing
  members: Member[]
  cacheFolder: string | undefined
  flagsMisfits: boolean | undefined
}

/** What some members get of one part. */
export interface Outcome extends Pick<Answer, 'distrusted'> {
  /** Among the source's files. */
  index: number
  /** With the slice that was read. */
  file: DataFile
  facts: PartFacts
  results: Map<Member, Result>
  isFromCache?: boolean
}

export function workOf({ listing, flagsMisfits }: Team, members: Member[], file: DataFile, path: string): Work {
  return {
    plans: members.map(({ plan, redact }) => ({ plain: plan.plain, redact })),
    tokenizers: [...new Map(members.flatMap(({ recipes }) => [...recipes]))],
    flagsMisfits,
    part: { name: file.name, path, slice: file.slice, isAlone: listing.files.length === 1 },
  }
}

export function outcomeOf(index: number, file: DataFile, members: Member[], { results, ...answer }: Answer): Outcome {
  return { ...answer, index, file, results: new Map(members.map((member, i) => [member, results[i]!])) }
}

export function tokenizersOf(members: Member[]): Map<number, LoadedTokenizer> {
  return new Map(members.flatMap(({ plan }) => [...plan.tokenizers]))
}
