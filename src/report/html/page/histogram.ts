import type { Bin, HistogramChart, Line } from '../../../core/views.js'
import {
  across,
  amount,
  BOTTOM,
  type Drawing,
  heightOf,
  limitText,
  scaleOver,
  scaleWithin,
  TOP,
  uprightLimit,
  xAxis,
  yAxis,
} from './axes.js'
import { type Child, svg } from './dom.js'
import { spelled } from './text.js'

/** The share of the width that an outlying bin has, and that of its bar. */
const [SLOT, OUTLYING_BAR] = [0.14, 0.04]

export function drawHistogram({ bins, unit, counted, line }: HistogramChart): Drawing {
  const toScale = bins.filter(({ isOutlying }) => !isOutlying)
  const [from, to] = [toScale[0]?.from ?? 0, toScale.at(-1)?.to ?? 1]
  const [before, after] = [bins.filter((bin) => bin.to <= from), bins.filter((bin) => bin.from >= to)]
  // The axis reaches for a limit only if that leaves the bars half of it, and passes no outlying bin.
  const reach = { low: before.at(-1)?.to ?? -Infinity, high: after[0]?.from ?? Infinity }
  const isNear =
    line && line.value >= Math.max(2 * from - to, reach.low) && line.value <= Math.min(2 * to - from, reach.high - 1)
  const ends: [number, number] = [before.length * SLOT, 1 - after.length * SLOT]
  const x = scaleWithin(Math.min(from, isNear ? line.value : from), Math.max(to, isNear ? line.value : to), true, ends)
  const y = scaleOver(
    bins.map(({ count }) => count),
    true,
  )
  const middleOf = (bin: Bin): number =>
    before.includes(bin) ? (before.indexOf(bin) + 0.4) * SLOT : ends[1] + (after.indexOf(bin) + 0.6) * SLOT

  function bar(bin: Bin): Child {
    // One row among millions is still to be seen.
    const height = bin.count > 0 ? Math.max(3, BOTTOM - heightOf(y, bin.count)) : 0
    const [left, right] = bin.isOutlying
      ? [middleOf(bin) - OUTLYING_BAR / 2, middleOf(bin) + OUTLYING_BAR / 2]
      : [x.share(bin.from), x.share(bin.to)]
    const place = { x: across(left), width: across(right - left), y: BOTTOM - height, height }
    const middle = across((left + right) / 2)
    const words = `${amount(bin.from)} to under ${amount(bin.to)} ${unit}: ${amount(bin.count)} ${counted}`
    const span = bin.to - bin.from > 1 ? [`${amount(bin.from)} to`, amount(bin.to - 1)] : [amount(bin.from)]
    return [
      svg(
        'rect',
        { class: line && bin.from > line.value ? 'bar bin over' : 'bar bin', ...place },
        svg('title', {}, spelled(words)),
      ),
      bin.isOutlying && [
        svg('text', { class: 'value middle', x: middle, y: place.y - 5 }, amount(bin.count)),
        span.map((text, i) => svg('text', { class: 'tick middle outlying', x: middle, y: BOTTOM + 17 + 14 * i }, text)),
      ],
    ]
  }

  /** A limit that is off the axis stands before the first outlying bin that is over it, or is only pointed to. */
  function farLimit(limit: Line): Child {
    const isLow = limit.value < from
    const side = isLow ? before : after
    const passed = side.filter((bin) => bin.from <= limit.value).length
    if (isLow ? passed > 0 : passed < side.length) {
      const share = isLow ? (passed - 0.1) * SLOT : ends[1] + (passed + 0.15) * SLOT
      return uprightLimit(limit, { ticks: [], share: () => share }, TOP - 14, BOTTOM)
    }
    const words = isLow ? `← ${limitText(limit)}` : `${limitText(limit)} →`
    return svg('text', { class: isLow ? 'limit' : 'limit end', x: isLow ? 0 : '100%', y: TOP - 19 }, words)
  }

  return {
    height: BOTTOM + 42,
    shapes: [
      yAxis(y, counted),
      bins.map(bar),
      xAxis(x, BOTTOM, unit, ends),
      isNear ? uprightLimit(line, x, TOP - 6, BOTTOM) : line && Number.isFinite(line.value) && farLimit(line),
    ],
    columns: [`${unit}, from`, 'to under', counted],
    rows: bins.map((bin) => [bin.from, bin.to, bin.count].map(amount)),
  }
}
