import type { LinesChart } from '../../../core/views.js'
import {
  across,
  amount,
  BOTTOM,
  type Drawing,
  heightOf,
  limitText,
  type Scale,
  scaleOver,
  scaleWithin,
  xAxis,
  yAxis,
} from './axes.js'
import { type Child, h, svg } from './dom.js'
import { spelled, visible } from './text.js'

const MARKERS = [
  'M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0',
  'M-4-4h8v8h-8z',
  'M0-5l5 9h-10z',
  'M0-5l5 5-5 5-5-5z',
  'M0 5l5-9h-10z',
]
const MOST_MARKERS = 24

function marker(series: number, x: string | number, y: number, title?: string): SVGElement {
  return svg('svg', { x, y }, svg('path', { d: MARKERS[series % MARKERS.length] }, title && svg('title', {}, title)))
}

function evenSteps(values: number[]): Scale {
  const steps = [...new Set(values)].sort((a, b) => a - b)
  const every = Math.ceil(steps.length / 8)
  return {
    ticks: steps.filter((_, i) => i % every === 0),
    share: (value) => (steps.indexOf(value) + 0.5) / steps.length,
  }
}

/** Each value as a level over its window, so that a stall is a floor and no slope. */
function windows(points: [number, number][], x: Scale, y: Scale): Child {
  return points.map(([end, value], i) => {
    if (!Number.isFinite(value)) return undefined
    const [start = 0, before = value] = points[i - 1] ?? []
    const [left, right, level] = [across(x.share(start)), across(x.share(end)), heightOf(y, value)]
    const area = { x: left, width: across(x.share(end) - x.share(start)), y: level, height: BOTTOM - level }
    return [
      svg(
        'rect',
        { class: 'window', ...area },
        svg('title', {}, `${amount(start)} to ${amount(end)}: ${amount(value)}`),
      ),
      Number.isFinite(before) && svg('line', { x1: left, x2: left, y1: heightOf(y, before), y2: level }),
      svg('line', { class: 'level', x1: left, x2: right, y1: level, y2: level }),
    ]
  })
}

function levelLine(kind: string, level: number): SVGElement {
  return svg('line', { class: kind, x1: 0, x2: '100%', y1: level, y2: level })
}

function key(kind: string, words: string): HTMLElement {
  return h(
    'span',
    {},
    svg('svg', { width: 34, height: 12 }, svg('line', { class: kind, x1: 0, x2: 28, y1: 6, y2: 6 })),
    words,
  )
}

export function drawLines(chart: LinesChart): Drawing {
  const { series, line, mean, isWindowed } = chart
  const all = series.flatMap(({ points }) => points)
  const xs = all.map(([at]) => at)
  const x = chart.scale === 'steps' ? evenSteps(xs) : isWindowed ? scaleWithin(0, xs.at(-1) || 1, false) : scaleOver(xs)
  const y = scaleOver([...all.map(([, value]) => value), line?.value])
  const kind = (i: number): string => `series series-${i % 4}`
  const shapes = series.map(({ name, points }, i) => {
    if (isWindowed) return svg('g', { class: kind(i) }, windows(points, x, y))
    const places = points
      .filter(([, value]) => Number.isFinite(value))
      .map(([at, value]) => ({
        x: across(x.share(at)),
        y: heightOf(y, value),
        words: `${name}: ${amount(value)} at ${amount(at)}`,
      }))
    const every = Math.ceil(places.length / MOST_MARKERS)
    // Markers tell series apart. On one long series they would only hide its shape.
    const hasMarkers = series.length > 1 || every === 1
    return svg(
      'g',
      { class: kind(i) },
      places.slice(1).map((to, j) => svg('line', { x1: places[j]!.x, y1: places[j]!.y, x2: to.x, y2: to.y })),
      places.map((place, j) => hasMarkers && j % every === 0 && marker(i, place.x, place.y, spelled(place.words))),
    )
  })
  // Their words are in the legend, where they hide neither the series nor each other.
  const levels = Object.entries({
    limit: line,
    mean: mean === undefined ? undefined : { label: 'mean', value: mean },
  }).flatMap(([kind, each]) => (each && Number.isFinite(each.value) ? { kind, ...each } : []))
  const keys = series.map(({ name }, i) =>
    h(
      'span',
      {},
      svg(
        'svg',
        { class: kind(i), width: 34, height: 12 },
        svg('line', { x1: 0, x2: 28, y1: 6, y2: 6 }),
        marker(i, 14, 6),
      ),
      visible(name),
    ),
  )
  return {
    height: BOTTOM + 42,
    shapes: [
      yAxis(y, chart.y),
      xAxis(x, BOTTOM, chart.x),
      shapes,
      levels.map((each) => levelLine(each.kind, heightOf(y, each.value))),
    ],
    legend: h(
      'p',
      'legend keys',
      series.length > 1 && keys,
      levels.map((each) => key(each.kind, limitText(each))),
    ),
    columns: ['series', isWindowed ? `${chart.x}, up to` : chart.x, chart.y],
    rows: series.flatMap(({ name, points }) => points.map((point) => [name, ...point.map(amount)])),
  }
}
