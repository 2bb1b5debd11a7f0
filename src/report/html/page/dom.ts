// Every element is made here, and a string only ever becomes a text node or an attribute's value.

export type Child = Node | string | false | undefined | Child[]
type Attributes = Record<string, string | number | boolean | undefined>

function fill<E extends Element>(element: E, attributes: Attributes | string, children: Child[]): E {
  for (const [name, value] of Object.entries(typeof attributes === 'string' ? { class: attributes } : attributes)) {
    if (value !== undefined && value !== false && value !== '')
      element.setAttribute(name, value === true ? '' : String(value))
  }
  append(element, children)
  return element
}

function append(parent: Element, child: Child): void {
  if (Array.isArray(child)) for (const each of child) append(parent, each)
  else if (child) parent.append(child)
}

/** `h('p', 'note', 'text')`: a string in place of the attributes is the class. */
export function h<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  attributes: Attributes | string = {},
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  return fill(document.createElement(tag), attributes, children)
}

export function svg(tag: string, attributes: Attributes, ...children: Child[]): SVGElement {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children)
}

export function replace(parent: Element, ...children: Child[]): void {
  parent.replaceChildren()
  append(parent, children)
}

export function button(label: string, act: () => void): HTMLButtonElement {
  const element = h('button', { type: 'button' }, label)
  element.addEventListener('click', act)
  return element
}

/** A `details` whose content is made when it is first opened. */
export function disclosure(kind: string, summary: Child, content: () => Child, open = false): HTMLDetailsElement {
  const element = h('details', { class: kind, open }, h('summary', {}, summary))
  const draw = (): void => append(element, h('div', 'content', content()))
  if (open) draw()
  else element.addEventListener('toggle', draw, { once: true })
  return element
}

/** Labelled values. Those with no value are left out. */
export function facts(entries: [label: Child, value: Child][], kind = ''): HTMLElement | false {
  const given = entries.filter(([, value]) => value)
  const pairs = given.map(([label, value]) => [h('dt', {}, label), h('dd', {}, value)])
  return given.length > 0 && h('dl', `facts ${kind}`, pairs)
}

/** Scrolls a box, and not the page, to the first of `selectors` that it holds, once it is in the page. */
export function reveal(box: HTMLElement, ...selectors: string[]): void {
  const target = selectors.map((selector) => box.querySelector(selector)).find(Boolean)
  if (!target) return
  queueMicrotask(() => {
    box.scrollTop += target.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 2
  })
}
