import { unpackIndexes } from '../../../core/indexes.js'
import { figure, plural } from '../../../core/numbers.js'
import type { BatchRow, BatchView, Mark, Piece, SplitsView } from '../../../core/views.js'
import { type Child, facts, h, reveal } from './dom.js'
import { passagesOf, plainText } from './passages.js'
import { decode } from './pieces.js'
import type { Query } from './query.js'
import { rowCard, rowList } from './rows.js'
import { marked, prose, visible } from './text.js'
import { MARKS, tokenBox } from './tokens.js'

const TOKENS_A_PAGE = 6000
/** More than these scroll in a box. */
const MOST_PASSAGES = 6
const JOINED = 'A small number counts the tokens that share a character. '

function unpack(packed: string, { pieces }: BatchView): Piece[] {
  return unpackIndexes(packed).map((index) => pieces[index]!)
}

function countOf({ marks }: BatchRow, only?: Mark): number {
  return marks.reduce((sum, [mark, length]) => sum + (only === undefined || mark === only ? length : 0), 0)
}

const searchable = new WeakMap<BatchRow, string[]>()

/** All of a row's text, with and without its special tokens. It is decoded for the first search, and kept. */
export function textsOfRow(row: BatchRow, view: BatchView): string[] {
  if (!searchable.has(row)) {
    const all = [row.tokens, row.prompt, row.answer].map((packed = '') => unpack(packed, view))
    searchable.set(row, [...new Set(all.flatMap((pieces) => [decode(pieces), plainText(pieces)]))])
  }
  return searchable.get(row)!
}

function texts(row: BatchRow, view: BatchView, pieces: Piece[], marks: Mark[], query: Query): Child {
  const given = (label: string, packed?: string): [string, string][] =>
    packed === undefined ? [] : [[label, plainText(unpack(packed, view))]]
  const passages = [
    ...passagesOf(pieces, marks, row.documents),
    ...given('Labels', row.answer),
    ...given('Prompt ids', row.prompt),
  ]
  const list = facts(passages.map(([label, text]) => [label, prose(text, query)]))
  if (passages.length <= MOST_PASSAGES) return list
  const box = h('div', { class: 'passages scrolls', tabindex: 0 }, list)
  reveal(box, 'mark')
  return box
}

function legend(rows: BatchRow[], hasText: boolean, hasBytes: boolean): HTMLElement {
  const used = new Set(rows.flatMap(({ marks }) => marks.map(([mark]) => mark)))
  const hasFault = rows.some(({ faults }) => faults?.some(({ at }) => at !== undefined))
  return h(
    'p',
    'legend',
    (['t', 'm', 'p'] as const).map((mark) => used.has(mark) && h('span', `token ${MARKS[mark]}`, MARKS[mark])),
    hasFault && h('span', 'token plain fault failed', 'fault'),
    h(
      'span',
      'note',
      !hasText && 'With no tokenizer, tokens are shown as ids. ',
      used.has('u') && 'The batch does not say which tokens are trained. ',
      hasBytes && JOINED,
      hasFault && 'Among tokens, F goes to the next fault.',
    ),
  )
}

export function batchList(view: BatchView, rows: BatchRow[], query: Query): Child {
  const hasText = view.pieces.some(({ text, bytes }) => text !== undefined || bytes)
  const longest = Math.max(1, ...rows.map((row) => countOf(row) - countOf(row, 'p')))

  function card(row: BatchRow): HTMLElement {
    const pieces = unpack(row.tokens, view)
    const marks = row.marks.flatMap(([mark, length]) => Array.from({ length }, () => mark))
    const counts = (['t', 'm', 'p'] as const).flatMap((mark) =>
      countOf(row, mark) > 0 ? [`${figure(countOf(row, mark))} ${MARKS[mark]}`] : [],
    )
    const size = plural(pieces.length, 'token') + (counts.length > 0 ? `: ${counts.join(', ')}` : '')
    return rowCard(
      row,
      query,
      [row.side && h('b', {}, visible(row.side)), size],
      hasText && texts(row, view, pieces, marks, query),
      tokenBox({ ...row, pieces, marks }, query),
    )
  }

  const hasBytes = view.pieces.some(({ bytes }) => bytes)
  const sides = [...new Set(rows.flatMap(({ side }) => side ?? []))]
  return [
    legend(rows, hasText, hasBytes),
    rowList(
      rows,
      Math.max(2, Math.min(6, Math.floor(TOKENS_A_PAGE / longest / 2) * 2)),
      card,
      sides.map((side) => [side, (row) => row.side === side]),
    ),
  ]
}

export function splitList({ text, splits }: SplitsView, query: Query): Child {
  const hasBytes = splits.some(({ pieces }) => pieces.some(({ bytes }) => bytes))
  const rows = splits.map(({ name, pieces }): [Child, Child] => [
    [h('b', {}, marked(name, query)), h('span', 'note', plural(pieces.length, 'token'))],
    tokenBox({ pieces }, query),
  ])
  return [
    hasBytes && h('p', 'note', JOINED),
    h('article', 'row', facts([['Text', prose(text, query)], ...rows], 'splits')),
  ]
}
