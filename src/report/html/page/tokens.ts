// A row of tokens, always left to right in the order that the model reads them.
import { firstWhere } from '../../../core/bisect.js'
import { figure } from '../../../core/numbers.js'
import { HIDDEN_ID, type Fault, type Mark, type Piece } from '../../../core/views.js'
import { type Cell, findHits, toCells, type Tokens } from './cells.js'
import { addCursor } from './cursor.js'
import { button, type Child, h, replace, reveal } from './dom.js'
import { hex } from './pieces.js'
import type { Query } from './query.js'
import { toneOf } from './rows.js'
import { spelled, visible } from './text.js'

export const MARKS: Record<Mark, string> = { t: 'trained', m: 'masked', p: 'padding', u: 'plain' }

/** More than this many tokens are drawn a part at a time. */
const WINDOW = 4096

function face({ id, text, bytes }: Piece): Child {
  if (bytes) return h('span', 'escape', hex(bytes))
  return text === undefined ? h('span', 'id', String(id)) : visible(text)
}

export function tokenBox(tokens: Tokens, query: Query): HTMLElement {
  const { pieces, marks, documents = [] } = tokens
  const faults = new Map<number, Fault[]>()
  for (const fault of tokens.faults ?? []) {
    const { at = 0, to = fault.at === undefined ? 0 : at + 1 } = fault
    for (let i = at; i < to; i++) faults.set(i, [...(faults.get(i) ?? []), fault])
  }
  const faultStarts = (tokens.faults ?? []).flatMap(({ at }) => at ?? []).sort((a, b) => a - b)
  const cells = toCells(tokens, faults)
  if (query) findHits(cells, query)

  function token(at: number, { isHit, isFold, end }: Cell, ...content: Child[]): HTMLElement {
    const kinds = [
      MARKS[marks?.[at] ?? 'u'],
      pieces[at]!.special && 'special',
      faults.has(at) && `fault ${toneOf(faults.get(at)!)}`,
      isHit && 'hit',
    ]
    const kind = `token ${kinds.filter(Boolean).join(' ')}`
    return h('span', { class: kind, 'data-at': at, 'data-end': isFold && end }, content)
  }

  function draw(cell: Cell): Child {
    const { start, end, text, isFold } = cell
    const count = end - start
    const document = documents.indexOf(start)
    const parts = (): Child => Array.from({ length: count }, (_, i) => token(start + i, cell))
    return [
      document >= 0 && h('span', 'document', `document ${document + 2}`),
      isFold || count === 1
        ? token(start, cell, face(pieces[start]!), isFold && h('span', 'times', ` × ${figure(count)} padding`))
        : h(
            'span',
            'joined',
            h('span', 'parts', parts()),
            h('span', { class: 'face', 'data-count': count }, h('bdi', {}, visible(text))),
          ),
      text.endsWith('\n') && !isFold && h('br'),
    ]
  }

  function describe({ dataset }: HTMLElement): string {
    const at = Number(dataset.at)
    const { id, text, bytes, special } = pieces[at]!
    const mark = marks?.[at] ?? 'u'
    return [
      dataset.end ? `positions ${at} to ${Number(dataset.end) - 1}` : `position ${at}`,
      id === HIDDEN_ID ? 'hidden, as a secret or personal data' : `id ${id}`,
      bytes ? `bytes ${hex(bytes)}` : text !== undefined && `"${spelled(text)}"`,
      special && 'special',
      mark !== 'u' && MARKS[mark],
      ...(faults.get(at) ?? []).map(({ code }) => spelled(code)),
    ]
      .filter(Boolean)
      .join(' · ')
  }

  const label = 'Tokens. The arrow keys move from one to the next.'
  const box = h('div', { class: 'tokens scrolls', tabindex: 0, role: 'application', 'aria-label': label })
  const pager = h('div', 'controls')

  function show(from: number): void {
    const to = from + WINDOW
    replace(box, cells.slice(from, to).map(draw))
    const move = (name: string, next: number): Child =>
      button(name, () => {
        show(next)
        reveal(box, '.hit', '.fault')
        box.focus()
      })
    replace(
      pager,
      from > 0 && move(`${figure(cells[from]!.start)} earlier tokens`, Math.max(0, from - WINDOW)),
      to < cells.length && move(`${figure(pieces.length - cells[to]!.start)} later tokens`, to),
    )
    box.scrollTop = 0
  }

  const cellAt = (position: number): number => firstWhere(0, cells.length, (i) => cells[i]!.end > position)
  const showAround = (cell: number): void => show(cell < WINDOW ? 0 : cell - WINDOW / 2)

  function tokenAt(position: number): HTMLElement | null {
    const cell = cells[cellAt(position)]
    if (!cell || position < 0) return null
    const find = (): HTMLElement | null => box.querySelector(`[data-at="${cell.isFold ? cell.start : position}"]`)
    if (!find()) showAround(cellAt(position))
    return find()
  }

  const hit = cells.findIndex(({ isHit }) => isHit)
  showAround(hit >= 0 ? hit : cellAt(faultStarts[0] ?? 0))
  reveal(box, '.hit', '.fault')
  return h('div', 'token-box', box, addCursor(box, { length: pieces.length, faultStarts, tokenAt, describe }), pager)
}
