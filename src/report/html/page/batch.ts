import { unpackIndexes } from '../../../core/indexes.js'
import { figure, plural } from '../../../core/numbers.js'
import type { BatchRow, BatchView, Mark, Piece, SplitsView } from '../../../core/views.js'
import { type Child, facts, h } from './dom.js'
import { decode } from './pieces.js'
import { rowCard, rowList } from './rows.js'
import { absent, marked, prose, type Query, visible } from './text.js'
import { MARKS, tokenBox } from './tokens.js'

const TOKENS_A_PAGE = 6000
const JOINED = 'A small number counts the tokens that share a character. '

function unpack(packed: string, { pieces }: BatchView): Piece[] {
  return unpackIndexes(packed).map((index) => pieces[index]!)
}

function plainText(pieces: Piece[]): string {
  return decode(pieces.filter(({ special }) => !special))
}

function countOf({ marks }: BatchRow, only?: Mark): number {
  return marks.reduce((sum, [mark, length]) => sum + (only === undefined || mark === only ? length : 0), 0)
}

const searchable = new WeakMap<BatchRow, string>()

/** All of a row's text, with its special tokens. It is decoded for the first search, and kept. */
export function textOfRow(row: BatchRow, view: BatchView): string {
  if (!searchable.has(row)) {
    const texts = [row.tokens, row.prompt, row.answer].map((packed = '') => decode(unpack(packed, view)))
    searchable.set(row, texts.join('\n'))
  }
  return searchable.get(row)!
}

function passage(pieces: Piece[], query: Query, whenNone: string): HTMLElement {
  if (pieces.length === 0) return absent(whenNone)
  const text = plainText(pieces)
  // A packed row may begin inside a character, and its one untrained token is then all of its prompt.
  return pieces.length === 1 && pieces[0]!.bytes && text.trim() === '\ufffd'
    ? absent('part of a character')
    : prose(text, query)
}

function texts(row: BatchRow, view: BatchView, pieces: Piece[], marks: Mark[], query: Query): Child {
  const given = (packed?: string): Piece[] | undefined => (packed === undefined ? undefined : unpack(packed, view))
  const first = marks.indexOf('t')
  const prompt = given(row.prompt) ?? pieces.filter((_, i) => marks[i] !== 'p' && (first < 0 || i < first))
  if (marks.includes('u') && row.answer === undefined) return facts([['Text', passage(prompt, query, 'none')]])
  const answer = given(row.answer) ?? pieces.filter((_, i) => marks[i] === 't')
  return facts([
    ['Prompt', passage(prompt, query, 'none')],
    ['Answer', passage(answer, query, 'no token is trained')],
  ])
}

function legend(rows: BatchRow[], hasText: boolean, hasBytes: boolean): HTMLElement {
  const used = new Set(rows.flatMap(({ marks }) => marks.map(([mark]) => mark)))
  const hasFault = rows.some(({ faults }) => faults?.some(({ at }) => at !== undefined))
  return h(
    'p',
    'legend',
    (['t', 'm', 'p'] as const).map((mark) => used.has(mark) && h('span', `token ${MARKS[mark]}`, MARKS[mark])),
    hasFault && h('span', 'token plain fault', 'fault'),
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
