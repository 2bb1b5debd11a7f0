import { figure } from '../../../core/numbers.js'
import { button, type Child, h, replace } from './dom.js'

/** Draws one page of items at a time, so that the size of a report does not slow its page. */
export function paged<T>(items: readonly T[], size: number, draw: (page: T[]) => Child): HTMLElement {
  const body = h('div', 'page')
  if (items.length <= size) return h('div', 'page', draw([...items]))

  const pages = Math.ceil(items.length / size)
  const range = h('span', { role: 'status' })
  const number = h('input', { type: 'number', min: 1, max: pages, 'aria-label': 'Page' })
  let current = 0
  const previous = button('Previous', () => show(current - 1))
  const next = button('Next', () => show(current + 1))

  function show(page: number): void {
    current = Math.max(1, Math.min(pages, Math.trunc(page) || 1))
    const start = (current - 1) * size
    const shown = items.slice(start, start + size)
    number.value = String(current)
    range.textContent = `${figure(start + 1)}–${figure(start + shown.length)} of ${figure(items.length)}`
    // A disabled button would drop the keyboard's focus.
    previous.ariaDisabled = String(current === 1)
    next.ariaDisabled = String(current === pages)
    replace(body, draw(shown))
  }

  number.addEventListener('change', () => show(number.valueAsNumber))
  show(1)
  const controls = h('span', 'controls', previous, h('label', {}, number, ` of ${figure(pages)}`), next)
  return h('div', {}, h('div', 'pager', range, controls), body)
}

/** One of several lists, as radio buttons that give their lengths. The first is chosen. */
export function choice<T>(
  label: string,
  options: (readonly [string, T[]])[],
  choose: (list: T[]) => void,
): HTMLElement {
  const name = `choice-${choices++}`
  const labels = options.map(([text, list], i) => {
    const input = h('input', { type: 'radio', name, checked: i === 0 })
    input.addEventListener('change', () => choose(list))
    return h('label', {}, input, `${text} `, h('span', 'count', figure(list.length)))
  })
  return h('div', { class: 'choice', role: 'radiogroup', 'aria-label': label }, labels)
}

let choices = 0
