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

/** Repeats a step that gives its own milliseconds, under tinybench. */
export async function repeatStep(step: () => Promise<number>, { batches, warmup = 2 }: Repeats): Promise<Statistics> {
  const options = {
    iterations: batches ?? 10,
    time: batches === undefined ? 1000 : 0,
    warmup: warmup > 0,
    warmupIterations: warmup,
    warmupTime: 0,
  }
  const result = await runTask(options, async () => {
    const start = performance.now()
    const overriddenDuration = await step()
    // The second is one on the clock: a very short step takes less time than asking for it does.
    return { overriddenDuration, overriddenIterationCost: performance.now() - start }
  })
  return result.latency
}
