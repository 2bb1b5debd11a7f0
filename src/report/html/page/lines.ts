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
  xAxis,
  yAxis,
} from './axes.js'
import { h, svg } from './dom.js'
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

export function drawLines(chart: LinesChart): Drawing {
  const { series, line } = chart
  const all = series.flatMap(({ points }) => points)
  const x = (chart.scale === 'steps' ? evenSteps : scaleOver)(all.map(([at]) => at))
  const y = scaleOver([...all.map(([, value]) => value), line?.value])
  const kind = (i: number): string => `series series-${i % 4}`
  const shapes = series.map(({ name, points }, i) => {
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
  const level = line && Number.isFinite(line.value) && heightOf(y, line.value)
  const limit = line &&
    level !== false && [
      svg('line', { class: 'limit', x1: 0, x2: '100%', y1: level, y2: level }),
      svg('text', { class: 'limit end', x: '100%', y: level, dy: -6 }, limitText(line)),
    ]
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
    shapes: [yAxis(y, chart.y), xAxis(x, BOTTOM, chart.x), shapes, limit],
    legend: series.length > 1 && h('p', 'legend', keys),
    columns: ['series', chart.x, chart.y],
    rows: series.flatMap(({ name, points }) => points.map((point) => [name, ...point.map(amount)])),
  }
}
