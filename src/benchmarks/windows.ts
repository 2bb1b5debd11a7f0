import type { LoaderTiming } from './time-loader.js'

export interface TimeWindow {
  ms: number
  tokens: number
  /** It is one long wait. */
  isStall: boolean
}

/** As a share of the whole time. */
const SHORTEST = 1 / 30

/**
 * A loader's time, cut into windows of which each has a rate. Workers deliver in bursts, so a batch that was ready counts
 * with the wait before it. A long wait has a window of its own.
 */
export function windowsOf({ waitsMs, batchTokens, seconds }: LoaderTiming): TimeWindow[] {
  // A wait that one batch in ten has is the loader's rhythm, and no stall.
  const usual = waitsMs.toSorted((a, b) => b - a)[Math.max(1, Math.floor(waitsMs.length / 10))] ?? 0
  const least = Math.max(seconds * 1000 * SHORTEST, 2 * usual)
  const windows: TimeWindow[] = []
  for (const [i, ms] of waitsMs.entries()) {
    const [last, own] = [windows.at(-1), { ms, tokens: batchTokens[i]!, isStall: ms >= least }]
    if (!last || last.isStall || own.isStall || (last.ms >= least && ms >= usual / 10)) windows.push(own)
    else join(last, own)
  }
  // What is left over beside a stall or at an end is too short to have a rate.
  for (let i = windows.length - 1; i >= 0 && windows.length > 1; i--) {
    if (windows[i]!.ms >= least / 2) continue
    const beside = [windows[i - 1], windows[i + 1]].filter((each) => each !== undefined)
    join(beside.find(({ isStall }) => !isStall) ?? beside[0]!, windows.splice(i, 1)[0]!)
  }
  return windows
}

function join(window: TimeWindow, { ms, tokens }: TimeWindow): void {
  window.ms += ms
  window.tokens += tokens
}
