// A row of tokens, always left to right in the order that the model reads them.
import { figure } from '../../../core/numbers.js'
import type { Mark, Piece } from '../../../core/views.js'
import { type Cell, findHits, toCells, type Tokens } from './cells.js'
import { addCursor } from './cursor.js'
import { button, type Child, h, replace, reveal } from './dom.js'
import { hex } from './pieces.js'
import { type Query, spelled, visible } from './text.js'

export const MARKS: Record<Mark, string> = { t: 'trained', m: 'masked', p: 'padding', u: 'plain' }

/** More than this many tokens are drawn a part at a time. */
const WINDOW = 4096

function face({ id, text, bytes }: Piece): Child {
  if (bytes) return h('span', 'escape', hex(bytes))
  return text === undefined ? h('span', 'id', String(id)) : visible(text)
}

export function tokenBox(tokens: Tokens, query: Query): HTMLElement {
  const { pieces, marks, documents = [] } = tokens
  const faults = new Map<number, string[]>()
  for (const { at, code } of tokens.faults ?? [])
    if (at !== undefined) faults.set(at, [...(faults.get(at) ?? []), code])
  const cells = toCells(tokens, faults)
  if (query) findHits(cells, query)

  function token(at: number, { isHit, isFold, end }: Cell, ...content: Child[]): HTMLElement {
    const kinds = [
      MARKS[marks?.[at] ?? 'u'],
      pieces[at]!.special && 'special',
      faults.has(at) && 'fault',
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
      `id ${id}`,
      bytes ? `bytes ${hex(bytes)}` : text !== undefined && `"${spelled(text)}"`,
      special && 'special',
      mark !== 'u' && MARKS[mark],
      ...(faults.get(at) ?? []).map(spelled),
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
        box.focus()
      })
    replace(
      pager,
      from > 0 && move(`${figure(cells[from]!.start)} earlier tokens`, Math.max(0, from - WINDOW)),
      to < cells.length && move(`${figure(pieces.length - cells[to]!.start)} later tokens`, to),
    )
    box.scrollTop = 0
    reveal(box, '.hit', '.fault')
  }

  const firstFault = Math.min(...faults.keys())
  const hit = cells.findIndex(({ isHit }) => isHit)
  const focus = hit >= 0 ? hit : cells.findIndex(({ end }) => end > firstFault)
  show(focus < WINDOW ? 0 : focus - WINDOW / 2)
  return h('div', 'token-box', box, addCursor(box, describe), pager)
}
