import { stat } from 'node:fs/promises'
import type { RunContext } from '../../core/context.js'
import type { WholeFile } from '../../core/executor.js'
import { sum } from '../../core/numbers.js'
import { unpack } from './pack.js'
import { planOf } from './plan.js'
import { answersOn } from './remote.js'
import { onThreads, threadsFor } from './threads.js'
import type { Answer, Done, Work } from './work.js'

/** See `Spread`. Such work goes as fast as a file can be hashed, so a cache would gain nothing. */
export async function* eachFile<Result>(files: WholeFile[], context: RunContext): AsyncIterable<Result | undefined> {
  const { executor, workers } = context.execution ?? {}
  const plans = files.map(({ recipe }) => planOf(recipe))
  const works = plans.map(({ plain }): Work => ({ plans: [{ plain }], tokenizers: [] }))
  const resultOf = ({ results: [result] }: Answer): Result | undefined =>
    result instanceof Uint8Array ? ((unpack(result) as Done).value as Result) : undefined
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
  const pool = onThreads(threads, new Map(), context.signal)
  const answers = works.map(pool.run)
  for (const answer of answers) answer.catch(() => {})
  try {
    for (const answer of answers) yield resultOf(await answer)
  } finally {
    pool.stop()
  }
}
