import { Bench } from 'tinybench'

export interface Timing {
  /** How many steps did work. */
  steps: number
  totalMs: number
  slowestMs: number
}

/** `'ended'` if there was nothing left to do, or else the milliseconds that count for this step. */
type Step = () => Promise<'ended' | number>

/** Runs `step` up to `most` times, one after the other, under tinybench. */
export async function timeSteps(step: Step, most: number, signal: AbortSignal | undefined): Promise<Timing> {
  const ended = new AbortController()
  let steps = 0
  const bench = new Bench({ iterations: most, time: 0, warmup: false, throws: true, signal: ended.signal })
  bench.add(
    'step',
    async () => {
      signal?.throwIfAborted()
      const outcome = await step()
      if (outcome === 'ended') ended.abort()
      else steps++
      return { overriddenDuration: outcome === 'ended' ? 0 : outcome }
    },
    { async: true },
  )
  const { result } = (await bench.run())[0]!
  if (!('latency' in result)) throw new Error(`tinybench ended in the state ${result.state}.`)
  return { steps, totalMs: result.totalTime, slowestMs: result.latency.max }
}
