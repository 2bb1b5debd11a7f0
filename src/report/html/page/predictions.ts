import type { PredictionRow } from '../../../core/views.js'
import { turnList } from './conversations.js'
import { type Child, facts, h } from './dom.js'
import type { Query } from './query.js'
import { rowCard, rowList } from './rows.js'
import { absent, prose } from './text.js'

const BANDS = { worst: 'Worst', middle: 'Middle', best: 'Best' }

function predictionCard(row: PredictionRow, query: Query): HTMLElement {
  const { input, target, prediction, score, explanation, band } = row
  const scored = typeof score === 'number' && h('span', 'score', 'score ', h('b', {}, score.toFixed(3)))
  return rowCard(
    row,
    query,
    [scored, band && `among the ${band}`],
    typeof input === 'string' ? facts([['Input', prose(input, query)]]) : turnList(input, query),
    facts([
      ['Target', target !== undefined && prose(target, query)],
      ['Prediction', prediction === undefined ? absent('no prediction') : prose(prediction, query)],
      ['Explanation', explanation !== undefined && prose(explanation, query)],
    ]),
  )
}

export function predictionList(rows: PredictionRow[], query: Query): Child {
  return [
    rows.every(({ prediction }) => prediction === undefined) && h('p', 'empty', 'There are no predictions.'),
    rowList(
      rows,
      10,
      (row) => predictionCard(row, query),
      Object.entries(BANDS).map(([band, name]) => [name, (row) => row.band === band]),
    ),
  ]
}
