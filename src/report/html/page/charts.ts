import type { BarsChart, Chart } from '../../../core/views.js'
import { across, amount, type Drawing, limitText, scaleOver, uprightLimit, xAxis } from './axes.js'
import { type Child, disclosure, h, svg } from './dom.js'
import { drawHistogram } from './histogram.js'
import { drawLines } from './lines.js'
import { table } from './table.js'
import { spelled } from './text.js'

const BAR = 40
const STANDS = { candidate: '★ candidate', over: '✕ over the limit' }

/** A chart's text cannot wrap. Names that are paths differ at their end, and the table has them whole. */
function shortened(label: string): string {
  return label.replace(/^.{2,}(.{32})$/su, '…$1')
}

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
        svg('tspan', { class: 'label' }, spelled(shortened(label))),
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
