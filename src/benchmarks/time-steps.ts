import { performance } from 'node:perf_hooks'
import {
  Bench,
  type BenchOptions,
  type FnReturnedObject,
  type Statistics,
  type TaskResultWithStatistics,
} from 'tinybench'

export interface Timing {
  /** How many steps did work. */
  steps: number
  totalMs: number
  slowestMs: number
}

/** `'ended'` if there was nothing left to do, or else the milliseconds that count for this step. */
type Step = () => Promise<'ended' | number>

async function runTask(
  options: BenchOptions,
  task: () => Promise<FnReturnedObject>,
): Promise<TaskResultWithStatistics> {
  const bench = new Bench({ ...options, throws: true }).add('step', task, { async: true })
  const { result } = (await bench.run())[0]!
  if (!('latency' in result)) throw new Error(`tinybench ended in the state ${result.state}.`)
  return result
}

/** Runs `step` up to `most` times, one after the other, under tinybench. */
export async function timeSteps(step: Step, most: number, signal: AbortSignal | undefined): Promise<Timing> {
  const ended = new AbortController()
  let steps = 0
  const result = await runTask({ iterations: most, time: 0, warmup: false, signal: ended.signal }, async () => {
    signal?.throwIfAborted()
    const outcome = await step()
    if (outcome === 'ended') ended.abort()
    else steps++
    return { overriddenDuration: outcome === 'ended' ? 0 : outcome }
  })
  return { steps, totalMs: result.totalTime, slowestMs: result.latency.max }
}

export interface Repeats {
  /** How many calls to time. Default: at least 10, for at least a second. */
  batches?: number
  /** How many calls to make first, untimed. Default: 2. */
  warmup?: number
}

const LEAST_STEPS = 10
const LEAST_MS = 1000

/**
 * Repeats a step under tinybench. `take` makes up to so many steps back to back, and gives their milliseconds: a device
 * that idles while each one is asked for starts the next one slower.
 */
export async function repeatStep(
  take: (most: number) => Promise<number[]>,
  { batches, warmup = 2 }: Repeats,
): Promise<Statistics> {
  const [iterations, time] = [batches ?? LEAST_STEPS, batches === undefined ? LEAST_MS : 0]
  const options = { iterations, time, warmup: warmup > 0, warmupIterations: warmup, warmupTime: 0 }
  let ready: number[] = []
  let [done, timedMs, costMs] = [0, 0, 0]
  const result = await runTask(options, async () => {
    if (ready.length === 0) {
      const most = Math.max(1, warmup + iterations - done, done > warmup ? Math.floor((time - timedMs) / costMs) : 0)
      const start = performance.now()
      ready = await take(done < warmup ? warmup - done : most)
      // The second is one on the clock: a very short step takes less time than asking for it does.
      costMs = (performance.now() - start) / ready.length
    }
    if (done++ >= warmup) timedMs += costMs
    return { overriddenDuration: ready.shift()!, overriddenIterationCost: costMs }
  })
  return result.latency
}
