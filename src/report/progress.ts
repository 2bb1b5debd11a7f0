import { performance } from 'node:perf_hooks'
import { clearInterval, setInterval } from 'node:timers'
import type { Progress } from '../core/context.js'
import { escapeInvisible } from '../core/escape.js'
import { plural } from '../core/numbers.js'

export interface ProgressStyle {
  progress: 'bar' | 'lines' | 'none'
  /** The width of the terminal. */
  columns: number
}

/** A bar on a terminal, and sparse lines elsewhere. */
export function styleOfStderr(): ProgressStyle {
  const isTerminal = process.stderr.isTTY && !process.env.CI && process.env.TERM !== 'dumb'
  return { progress: isTerminal ? 'bar' : 'lines', columns: process.stderr.columns || 80 }
}

const TICK_MS = 200
const FIRST_BAR_MS = 1000
const FIRST_LINE_MS = 5000
const LONGEST_SILENCE_MS = 60_000
const BAR_WIDTH = 20
const CLEAR_LINE = '\r\u001b[2K'

/**
 * Shows a check's progress until the returned function is called. A quick check shows nothing.
 * It writes to stderr itself: Vitest would give each console call a heading, and stdout may be a JSON report.
 */
export function showProgress(
  label: string,
  progress: Progress,
  { progress: style, columns }: ProgressStyle,
): () => void {
  if (style === 'none') return () => {}
  const start = performance.now()
  let due = style === 'bar' ? FIRST_BAR_MS : FIRST_LINE_MS
  let drawn = false
  const timer = setInterval(() => {
    const elapsed = performance.now() - start
    if (elapsed < due) return
    const status = escapeInvisible(describe(label, progress, elapsed))
    if (style === 'lines') {
      process.stderr.write(`[vitest-llm-data] ${status}\n`)
      due = elapsed + Math.min(due * 2, LONGEST_SILENCE_MS)
    } else {
      process.stderr.write(`${CLEAR_LINE}${fit(` ${bar(progress.share, elapsed)} ${status}`, columns - 1)}\r`)
      drawn = true
    }
  }, TICK_MS).unref()
  return () => {
    clearInterval(timer)
    if (drawn) process.stderr.write(CLEAR_LINE)
  }
}

function describe(label: string, { done, unit, share, stage }: Progress, elapsed: number): string {
  const parts = [share !== undefined && `${Math.floor(share * 100)}%`, done > 0 && plural(done, unit)]
  const amount = parts.filter(Boolean).join(', ') || 'starting'
  return `${amount}, ${Math.round(elapsed / 1000)} s: ${label}${stage ? `, ${stage}` : ''}`
}

/** Where the end is unknown, a block travels along the bar. */
function bar(share: number | undefined, elapsed: number): string {
  const travelled = Math.floor(elapsed / TICK_MS) % BAR_WIDTH
  const filled = (cell: number): boolean => (share === undefined ? cell === travelled : cell < share * BAR_WIDTH)
  return Array.from({ length: BAR_WIDTH }, (_, cell) => (filled(cell) ? '█' : '░')).join('')
}

/** Cuts a line so that it cannot wrap, which would leave its first half on the screen. */
function fit(line: string, columns: number): string {
  let kept = ''
  for (const character of line) {
    columns -= character >= '\u1100' && !'█░'.includes(character) ? 2 : 1
    if (columns < 0) break
    kept += character
  }
  return kept
}
