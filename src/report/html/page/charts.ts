import type { BarsChart, Chart, HistogramChart, LinesChart } from '../../../core/views.js'
import {
  across,
  amount,
  BOTTOM,
  heightOf,
  limitText,
  type Scale,
  scaleOver,
  TOP,
  uprightLimit,
  xAxis,
  yAxis,
} from './axes.js'
import { type Child, disclosure, h, svg } from './dom.js'
import { table } from './table.js'
import { spelled, visible } from './text.js'

interface Drawing {
  height: number
  shapes: Child
  legend?: Child
  /** The same figures, for the table. */
  columns: string[]
  rows: string[][]
}

const BAR = 40
const STANDS = { candidate: '★ candidate', over: '✕ over the limit' }

function drawBars({ bars, unit, line }: BarsChart): Drawing {
  const scale = scaleOver([...bars.map(({ value }) => value), line?.value])
  const top = line ? 20 : 0
  const bottom = top + bars.length * BAR + 6
  const shapes = bars.map(({ label, value, stands }, i) => {
    const y = top + i * BAR
    const [from, to] = [scale.share(Math.min(0, value)), scale.share(Math.max(0, value))]
    return [
      svg('rect', {
        class: `bar ${stands ?? ''}`,
        x: across(from),
        width: across(to - from),
        y: y + 22,
        height: 14,
        rx: 2,
      }),
      svg(
        'text',
        { y: y + 17 },
        svg('tspan', { class: 'label' }, spelled(label)),
        svg('tspan', { class: 'value', dx: 8 }, amount(value)),
        stands && svg('tspan', { class: stands, dx: 8 }, STANDS[stands]),
      ),
    ]
  })
  return {
    height: bottom + 42,
    shapes: [
      xAxis(scale, bottom, unit),
      shapes.map(([bar]) => bar),
      uprightLimit(line, scale, top, bottom),
      shapes.map(([, text]) => text),
    ],
    columns: ['name', unit, ''],
    rows: bars.map(({ label, value, stands }) => [label, amount(value), stands ? STANDS[stands] : '']),
  }
}

function drawHistogram({ bins, unit, counted, line }: HistogramChart): Drawing {
  const x = scaleOver([...bins.flatMap(({ from, to }) => [from, to]), line?.value])
  const y = scaleOver(
    bins.map(({ count }) => count),
    true,
  )
  const shapes = bins.map(({ from, to, count }) => {
    // One row among millions is still to be seen.
    const height = count > 0 ? Math.max(3, BOTTOM - heightOf(y, count)) : 0
    const place = { x: across(x.share(from)), width: across(x.share(to) - x.share(from)), y: BOTTOM - height, height }
    const words = `${amount(from)} to under ${amount(to)} ${unit}: ${amount(count)} ${counted}`
    return svg(
      'rect',
      { class: line && from > line.value ? 'bar bin over' : 'bar bin', ...place },
      svg('title', {}, spelled(words)),
    )
  })
  return {
    height: BOTTOM + 42,
    shapes: [yAxis(y, counted), shapes, xAxis(x, BOTTOM, unit), uprightLimit(line, x, TOP - 6, BOTTOM)],
    columns: [`${unit}, from`, 'to under', counted],
    rows: bins.map(({ from, to, count }) => [from, to, count].map(amount)),
  }
}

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

function drawLines(chart: LinesChart): Drawing {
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
    return svg(
      'g',
      { class: kind(i) },
      places.slice(1).map((to, j) => svg('line', { x1: places[j]!.x, y1: places[j]!.y, x2: to.x, y2: to.y })),
      places.map((place, j) => j % every === 0 && marker(i, place.x, place.y, spelled(place.words))),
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

export function chartFigure(chart: Chart): Child {
  const { height, shapes, legend, columns, rows } =
    chart.kind === 'bars' ? drawBars(chart) : chart.kind === 'histogram' ? drawHistogram(chart) : drawLines(chart)
  const limit = chart.line ? `${limitText(chart.line)}. ` : ''
  const label = `${spelled(chart.title)}. ${limit}The figures follow as a table.`
  return [
    legend,
    h('div', 'plot', svg('svg', { role: 'img', 'aria-label': label, width: '100%', height }, shapes)),
    disclosure('figures', 'As a table', () => table({ title: limit, columns, rows })),
  ]
}
