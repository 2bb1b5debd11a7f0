import { h } from './dom.js'

/** The row in a box, of which only a part may be drawn. */
interface Row {
  length: number
  /** Where each stretch of wrong tokens begins, in order. */
  faultStarts: number[]
  /** Draws that part of the row, if it must. */
  tokenAt: (position: number) => HTMLElement | null
  describe: (token: HTMLElement) => string
}

/** Lets the pointer and the keyboard pick a token in a box. Returns the line that describes the one picked. */
export function addCursor(box: HTMLElement, { length, faultStarts, tokenAt, describe }: Row): HTMLElement {
  const readout = h('p', { class: 'readout', 'aria-live': 'polite' })
  const find = (selector: string): HTMLElement | null => box.querySelector(selector)

  function pick(token: HTMLElement | null | undefined): void {
    if (!token) return
    find('.current')?.classList.remove('current')
    token.classList.add('current')
    readout.textContent = token.title = describe(token)
  }

  box.addEventListener('pointerover', ({ target }) => pick((target as Element).closest<HTMLElement>('.token')))
  box.addEventListener('focus', () => pick(find('.current') ?? find('.hit') ?? find('.fault') ?? find('.token')))
  box.addEventListener('keydown', (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return
    const all = [...box.querySelectorAll<HTMLElement>('.token')]
    const at = all.indexOf(find('.current')!)
    const position = Number(all[at]?.dataset.at ?? -1)
    const nextFault = (): HTMLElement | null =>
      tokenAt(faultStarts.find((start) => start > position) ?? faultStarts[0] ?? -1)
    const moves: Record<string, () => HTMLElement | null | undefined> = {
      ArrowRight: () => tokenAt(Number(all[at]?.dataset.end ?? position + 1)),
      ArrowLeft: () => tokenAt(position - 1),
      ArrowDown: () => onNextLine(all.slice(at)),
      ArrowUp: () => onNextLine(all.slice(0, at + 1).reverse()),
      Home: () => tokenAt(0),
      End: () => tokenAt(length - 1),
      f: nextFault,
      F: nextFault,
    }
    const move = moves[event.key]
    if (!move) return
    event.preventDefault()
    const token = move()
    pick(token)
    token?.scrollIntoView({ block: 'nearest' })
  })

  const fault = find('.fault')
  if (fault) readout.textContent = describe(fault)
  return readout
}

/** Of tokens in the order of travel, the one on the next line that is nearest to the first. */
function onNextLine([from, ...rest]: HTMLElement[]): HTMLElement | undefined {
  if (!from) return undefined
  const origin = from.getBoundingClientRect()
  let best: { token: HTMLElement; top: number; distance: number } | undefined
  for (const token of rest) {
    const { top, left } = token.getBoundingClientRect()
    const isOnLine = (other: number): boolean => Math.abs(top - other) < origin.height / 2
    if (isOnLine(origin.top)) continue
    if (best && !isOnLine(best.top)) break
    const distance = Math.abs(left - origin.left)
    if (!best || distance < best.distance) best = { token, top, distance }
  }
  return best?.token
}
