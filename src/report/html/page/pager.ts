import { figure } from '../../../core/numbers.js'
import { button, type Child, h, replace } from './dom.js'

/**
 * Draws one page of items at a time, so that the size of a report does not slow its page. It opens at the page of the item
 * `first`.
 */
export function paged<T>(items: readonly T[], size: number, draw: (page: T[]) => Child, first = 0): HTMLElement {
  const body = h('div', 'page')
  if (items.length <= size) return h('div', 'page', draw([...items]))

  const pages = Math.ceil(items.length / size)
  let current = 0

  function pager(isBelow: boolean): { element: HTMLElement; update(range: string): void } {
    const turn = (page: number): void => {
      show(page)
      // A page is read from its top.
      if (isBelow && whole.getBoundingClientRect().top < 0) whole.scrollIntoView()
    }
    const range = h('span', { role: !isBelow && 'status' })
    const number = h('input', { type: 'number', min: 1, max: pages, 'aria-label': 'Page' })
    const [previous, next] = [button('Previous', () => turn(current - 1)), button('Next', () => turn(current + 1))]
    number.addEventListener('change', () => turn(number.valueAsNumber))
    const controls = h('span', 'controls', previous, h('label', {}, number, ` of ${figure(pages)}`), next)
    return {
      element: h('div', isBelow ? 'pager below' : 'pager', range, controls),
      update(text) {
        range.textContent = text
        number.value = String(current)
        // A disabled button would drop the keyboard's focus.
        previous.ariaDisabled = String(current === 1)
        next.ariaDisabled = String(current === pages)
      },
    }
  }

  function show(page: number): void {
    current = Math.max(1, Math.min(pages, Math.trunc(page) || 1))
    const start = (current - 1) * size
    const shown = items.slice(start, start + size)
    for (const each of [above, below])
      each.update(`${figure(start + 1)}–${figure(start + shown.length)} of ${figure(items.length)}`)
    replace(body, draw(shown))
  }

  const [above, below] = [pager(false), pager(true)]
  const whole = h('div', {}, above.element, body, below.element)
  show(Math.floor(first / size) + 1)
  return whole
}

/** One of several lists, as radio buttons that give their lengths. The first is chosen. */
export function choice<T>(
  label: string,
  options: (readonly [string, T[]])[],
  choose: (list: T[], index: number) => void,
): HTMLElement {
  const name = `choice-${choices++}`
  const labels = options.map(([text, list], i) => {
    const input = h('input', { type: 'radio', name, checked: i === 0 })
    input.addEventListener('change', () => choose(list, i))
    return h('label', {}, input, `${text} `, h('span', 'count', figure(list.length)))
  })
  return h('div', { class: 'choice', role: 'radiogroup', 'aria-label': label }, labels)
}

let choices = 0
