import type { RunContext } from './context.js'
import { either, is, rule, wholeFrom, type Rules } from './options.js'
import type { Recipe } from './recipe.js'
import { hasMethod } from './values.js'

/** Work for another machine. */
export interface Task {
  /** The file, as messages show it. */
  name: string
  /** All that is read of the data: the file, and any index or mask beside it. */
  paths: string[]
  /** What to do, as plain data. */
  input: object
}

/** Runs tasks on other machines. */
export interface Executor {
  readonly description: string
  /** The results in the order of the tasks. It throws what the first task to fail, in that order, threw. */
  run(tasks: Task[], context: RunContext): AsyncIterable<unknown>
}

/** Where the work is done. The result does not depend on any of these. */
export interface ExecutorOptions {
  /** From `ray({ address })`: each file is read on a node of that cluster. */
  executor?: Executor
  /** How many threads read the files. Default: as many as pay, up to one for each core. */
  workers?: number
  /** The folder that keeps each file's results for the next run, or `false` for none. */
  cache?: boolean | string | URL
}

export const EXECUTOR_RULES: Rules<ExecutorOptions> = {
  executor: rule('what ray({ address }) returns', (value) => hasMethod(value, 'run')),
  workers: wholeFrom(0),
  cache: either(is.boolean, is.path),
}

/** These three options alone. Of several that state one, the last wins. */
export function executionOf(...all: (ExecutorOptions | undefined)[]): ExecutorOptions {
  const last = <K extends keyof ExecutorOptions>(name: K): ExecutorOptions[K] =>
    all.findLast((options) => options?.[name] !== undefined)?.[name]
  return { executor: last('executor'), workers: last('workers'), cache: last('cache') }
}

/** Work on one source whose parts can be done anywhere, and merged in order. */
export interface Job<Result> {
  /** Makes a function of a context, which does the part that the context names. */
  recipe: Recipe
  /** Less data than this is not worth dividing. */
  leastBytes?: number
  /** That function, on the objects of this thread. */
  here(context: RunContext): Promise<unknown>
  /** `again` gives the context in which to read some rows of this part once more, by their lines or numbers. */
  merge(result: Result, part: { file: string; again: (rows: ReadonlySet<number>) => RunContext }): void
  /** After the last part. It may still throw `NeedsWhole`. */
  finish(): void | Promise<void>
}

/** The work on one file that is never divided or cached. */
export interface WholeFile extends Pick<Task, 'name' | 'paths'> {
  recipe: Recipe
}

/** What the runner offers a check, which lies below it. */
export interface Spread {
  /** False if the source has to be read here and in order after all. What was merged is then void. */
  inParts<Result>(job: Job<Result>, context: RunContext): Promise<boolean>
  /** A result for each, in order. It is undefined for one that is to be done here. */
  eachFile<Result>(files: WholeFile[], context: RunContext): AsyncIterable<Result | undefined>
  /** The hashes of its files, as the cache has them in its keys. Empty for a feed that is not of whole files. */
  contentOf(feed: unknown, context: RunContext): Promise<string>
  /** Throws what `inParts` would, if the user has given an executor that cannot read this feed. */
  refuseLocal(feed: unknown, context: RunContext): void
}
