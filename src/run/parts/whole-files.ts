import { stat } from 'node:fs/promises'
import type { RunContext } from '../../core/context.js'
import type { WholeFile } from '../../core/executor.js'
import { sum } from '../../core/numbers.js'
import { unpack } from './pack.js'
import { planOf } from './plan.js'
import { answersOn } from './remote.js'
import { onThreads, ThreadEnded, threadsFor } from './threads.js'
import type { Answer, Done, Work } from './work.js'

/** See `Spread`. Such work goes as fast as a file can be hashed, so a cache would gain nothing. */
export async function* eachFile<Result>(files: WholeFile[], context: RunContext): AsyncIterable<Result | undefined> {
  const { executor, workers } = context.execution ?? {}
  const plans = files.map(({ recipe }) => planOf(recipe))
  const works = plans.map(({ plain }): Work => ({ plans: [{ plain }], tokenizers: [] }))
  const resultOf = (answer: Answer | undefined): Result | undefined => {
    const result = answer?.results[0]
    return result instanceof Uint8Array ? ((unpack(result) as Done).value as Result) : undefined
  }
  if (executor) {
    const tasks = files.map(({ name, paths }, i) => ({ name, paths, input: works[i]! }))
    for await (const answer of answersOn(executor, tasks, context)) yield resultOf(answer)
    return
  }

  const sizes = await Promise.all(
    files.map(({ paths }) =>
      stat(paths[0]!).then(
        ({ size }) => size,
        () => 0,
      ),
    ),
  )
  const seconds = sum([...plans.entries()], ([i, { secondsPerMb }]) => (sizes[i]! / 1e6) * secondsPerMb)
  const threads = workers ?? (files.length > 1 ? threadsFor(seconds) : 0)
  if (threads === 0) return yield* files.map(() => undefined)
  const stop = new AbortController()
  const abort = (): void => stop.abort(context.signal!.reason)
  context.signal?.addEventListener('abort', abort)
  const answers = works.map(onThreads(threads, new Map(), stop.signal))
  for (const answer of answers) answer.catch(() => {})
  try {
    for (const answer of answers)
      yield resultOf(
        await answer.catch((error: unknown) => (error instanceof ThreadEnded ? undefined : Promise.reject(error))),
      )
  } finally {
    context.signal?.removeEventListener('abort', abort)
    stop.abort(new Error('No more files are wanted.'))
  }
}
