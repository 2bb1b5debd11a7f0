// Across a chart, positions are percentages. So it fits any width while its text keeps its size.
import { figure } from '../../../core/numbers.js'
import type { Line } from '../../../core/views.js'
import { type Child, svg } from './dom.js'
import { spelled } from './text.js'

export interface Drawing {
  height: number
  shapes: Child
  legend?: Child
  /** The same figures, for the table. */
  columns: string[]
  rows: string[][]
}

export interface Scale {
  ticks: number[]
  /** From 0 to 1. */
  share: (value: number) => number
}

/** A round distance between ticks, of which a span holds up to five. */
function stepFor(span: number, wholeNumbers: boolean): number {
  const rough = Math.max(span / 5, wholeNumbers ? 1 : 0)
  const power = 10 ** Math.floor(Math.log10(rough))
  return power * [1, 2, 5, 10].find((times) => times * power >= rough)!
}

/** An axis from zero, or below it, with round ticks that cover the values. */
export function scaleOver(values: (number | undefined)[], wholeNumbers = false): Scale {
  const finite = values.filter((value): value is number => Number.isFinite(value))
  const low = finite.reduce((a, b) => Math.min(a, b), 0)
  const high = finite.reduce((a, b) => Math.max(a, b), 0) || (low < 0 ? 0 : 1)
  const step = stepFor(high - low, wholeNumbers)
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)]
  return {
    ticks: Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step),
    share: (value) => (value / step - first) / (last - first),
  }
}

/** An axis that ends at `low` and `high`, and may take only a part of the width. */
export function scaleWithin(low: number, high: number, wholeNumbers: boolean, [left, right] = [0, 1]): Scale {
  const step = stepFor((high - low) * 0.7, wholeNumbers)
  const [first, last] = [Math.ceil(low / step), Math.floor(high / step)]
  return {
    ticks: Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step),
    share: (value) => left + ((value - low) / (high - low)) * (right - left),
  }
}

export const across = (share: number): string => `${(share * 100).toFixed(3)}%`

/** JSON has turned what was not finite into null. */
export const amount = (value: number): string => (Number.isFinite(value) ? figure(value) : '-')

function tick(value: number, ticks: number[]): string {
  const compact = (each: number): string =>
    each.toLocaleString('en-US', { notation: 'compact', maximumSignificantDigits: 3 })
  const isShort = ticks.every((each) => Math.abs(each) < 10_000)
  return isShort || new Set(ticks.map(compact)).size < ticks.length ? figure(value) : compact(value)
}

export function limitText({ label, value }: Line): string {
  const said = label.split(/[^\d.,]+/).some((part) => part === amount(value) || part === String(value))
  return spelled(said ? label : `${label}: ${amount(value)}`)
}

export function xAxis({ ticks, share }: Scale, y: number, title: string, [left, right] = [0, 1]): Child {
  return [
    svg('line', { class: 'axis', x1: across(left), x2: across(right), y1: y, y2: y }),
    ticks.map((value) => svg('text', { class: 'tick middle', x: across(share(value)), y: y + 17 }, tick(value, ticks))),
    svg('text', { class: 'tick middle', x: '50%', y: y + 36 }, spelled(title)),
  ]
}

/** The plot of a chart with two axes lies between these heights. */
export const TOP = 40
export const BOTTOM = 220

export const heightOf = (scale: Scale, value: number): number => BOTTOM - scale.share(value) * (BOTTOM - TOP)

export function yAxis(scale: Scale, title: string): Child {
  const lines = scale.ticks.map((value) => {
    const y = heightOf(scale, value)
    return [
      svg('line', { class: 'grid', x1: 0, x2: '100%', y1: y, y2: y }),
      svg('text', { class: 'tick end', x: -8, y: y + 4 }, tick(value, scale.ticks)),
    ]
  })
  return [svg('text', { class: 'tick', x: -40, y: 12 }, spelled(title)), lines]
}

export function uprightLimit(line: Line | undefined, scale: Scale, top: number, bottom: number): Child {
  if (!line || !Number.isFinite(line.value)) return undefined
  const share = scale.share(line.value)
  const x = across(share)
  return [
    svg('line', { class: 'limit', x1: x, x2: x, y1: top, y2: bottom }),
    svg(
      'text',
      { class: `limit ${share > 0.66 ? 'end' : share > 0.33 ? 'middle' : ''}`, x, y: top - 5 },
      limitText(line),
    ),
  ]
}
