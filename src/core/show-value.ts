import { inspect } from 'node:util'
import { hiddenSlice, hideFragments } from './private/hide.js'
import { onBoundary, quote, WIDTH } from './quote.js'

/** Any value from a row, on one short line. */
export function showValue(value: unknown): string {
  if (typeof value === 'string') return quote(value)
  const shown = inspect(value, {
    depth: 2,
    maxArrayLength: 4,
    maxStringLength: 30,
    breakLength: Infinity,
    compact: true,
  })
  const line = hiddenSlice(shown, 0, onBoundary(shown, WIDTH)) + (shown.length > WIDTH ? '…' : '')
  return hideFragments({ line }, value).line!
}
