import type { MatcherState } from 'vitest'
import { createContext, type Progress, type RunContext } from '../../src/core/context.js'
import { plural } from '../../src/core/numbers.js'
import type { Settings } from '../../src/plugin/settings.js'
import { showProgress } from '../../src/report/progress.js'
import { whenFinished } from './finish.js'

/** Runs a check for as long as its test does, and shows its progress. */
export async function supervise<T>(
  name: string,
  task: MatcherState['task'],
  settings: Settings | undefined,
  work: (context: RunContext) => Promise<T>,
): Promise<T> {
  const stop = new AbortController()
  const context = createContext(stop.signal)
  const hideProgress = settings && showProgress(task ? `${name} in "${task.name}"` : name, context.progress, settings)
  stop.signal.addEventListener('abort', () => hideProgress?.())

  let running = true
  let timedOut = false
  const signal = task?.context.signal
  const onAbort = (): void => {
    timedOut = /timed out/.test(String(signal?.reason))
    stop.abort(signal?.reason)
  }
  // Not `signal.aborted`: on a retry it is still set from the attempt that timed out.
  signal?.addEventListener('abort', onAbort)
  whenFinished(task?.context, () => {
    if (timedOut) throw Object.assign(new Error(explainTimeout(name, context.progress, settings)), { stack: '' })
    // Among concurrent tests the global `expect` may name another test, whose end says nothing about ours.
    if (!running || task?.concurrent) return
    const abandoned = new Error(`${name} was still running when its test ended. Await every function that leads to it.`)
    stop.abort(abandoned)
    if (task?.result?.state === 'pass') throw abandoned
  })
  try {
    if (task?.result?.state === 'fail' && signal?.aborted) throw signal.reason
    return await work(context)
  } finally {
    running = false
    signal?.removeEventListener('abort', onAbort)
    hideProgress?.()
  }
}

export function explainTimeout(
  name: string,
  { done, unit, share, doLess }: Progress,
  settings: Settings | undefined,
): string {
  const reached = `${name} was stopped after ${plural(done, unit)}${share === undefined ? '' : ` (${Math.floor(share * 100)}%)`}.`
  const longer = settings ? 'raise the timeout' : 'add the llmData() plugin, which raises the timeout to ten minutes'
  if (doLess) return `${reached} ${doLess}, or ${longer}.`
  if (done === 0 && !share) return `${reached} Its source is stuck, or slow to start: then ${longer}.`
  return share === undefined
    ? `${reached} If the source has no end, read a part of it with .take(n), as in ${unit === 'batch' ? 'batches(loader)' : 'corpus(source)'}.take(100). Otherwise ${longer}.`
    : `${reached} Read less with .take(n), or ${longer}.`
}
